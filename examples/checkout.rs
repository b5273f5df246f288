//! A checkout on a provider's page: one page fails, a response is lost, and the cart is paid once.
//!
//! A real shop also runs recovery, as the `shop` example does.

use std::time::Duration;

use shopeazy_fake::{FakeShopEazy, Fault, look_up, route};
use shopeazy_journal::{Journal, Outcome};
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use storefront_client::{Client, Error, RetryPolicy};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let fake = FakeShopEazy::start().await;
    checkout(&fake).await?;
    println!("Ledger: pages {}, payments {}", fake.pages().len(), fake.ledger().payments.len());
    Ok(())
}

async fn checkout(fake: &FakeShopEazy) -> Result<(), Error> {
    fake.use_payment_pages(true);
    let shop = Client::builder("sez_pub_example").base_url(fake.url()).build()?;
    // `look_up` reads an order at the fake. A real shop writes its own.
    let payments = Journal::open("sqlite::memory:").await?.payments(look_up);
    let policy = RetryPolicy::default()
        .initial_delay(Duration::from_millis(50))
        .on_retry(|_| println!("  No response came, so it is sent again under the same key"));
    let checkout = payments.checkout(&shop, "cart-17").retry(&policy);
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    let payment = PayOrder::new();

    println!("The shopper presses Pay");
    show(checkout.pay(&input, &payment).await?);

    println!("The payment fails on the provider's page, and the shopper comes back");
    fake.fail_page("order_1");
    show(checkout.confirm().await?);

    println!("The shopper presses Pay again, and the response is lost");
    fake.inject_at(route::PAY_ORDER, Fault::LoseAnswer);
    show(checkout.pay(&input, &payment).await?);

    println!("The shopper pays on that page, and comes back");
    fake.complete_page("order_2");
    show(checkout.confirm().await?);

    println!("The shopper presses Pay once more");
    show(checkout.pay(&input, &payment).await?);
    Ok(())
}

fn show(outcome: Outcome) {
    match outcome {
        Outcome::Started(started) | Outcome::StartedEarlier(started) => {
            // No field of a payment is documented. This one is the fake's.
            let page = started.payment().and_then(|payment| payment.field("redirectUrl"));
            println!("  Started, and no money is in. The page is {}", page.unwrap_or_default());
        }
        Outcome::Processing(_) => println!("  The money is on its way"),
        Outcome::Paid(paid) | Outcome::PaidEarlier(paid) => {
            println!("  Paid for {}", paid.order().id)
        }
        Outcome::Declined(_) => println!("  Declined, so the shopper can try again"),
        Outcome::Unpaid(_) => println!("  Nothing was charged"),
        Outcome::Pending(_) => println!("  Not known yet"),
        Outcome::NeedsReview(review) => println!("  A person must look: {review}"),
    }
}

#[tokio::test]
async fn only_the_second_page_takes_money() {
    let fake = FakeShopEazy::start().await;
    checkout(&fake).await.unwrap();
    let paid = Vec::from_iter(fake.ledger().payments.into_iter().map(|payment| payment.order_id));
    assert_eq!((fake.pages().len(), paid), (2, vec!["order_2".to_owned()]));
}
