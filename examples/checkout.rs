//! A checkout through a lost response and a declined card, which ends in one payment.
//!
//! A real shop also runs recovery, as the `shop` example does.

use std::time::Duration;

use shopeazy_fake::{FakeShopEazy, Fault, Ledger, route};
use shopeazy_journal::{Journal, Outcome};
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use storefront_client::{Client, Error, RetryPolicy};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let ledger = checkout().await?;
    println!("Ledger: orders {}, payments {}", ledger.orders.len(), ledger.payments.len());
    Ok(())
}

async fn checkout() -> Result<Ledger, Error> {
    let fake = FakeShopEazy::start().await;
    let shop = Client::builder("sez_pub_example").base_url(fake.url()).build()?;
    let journal = Journal::open("sqlite::memory:").await?;
    let policy = RetryPolicy::default()
        .initial_delay(Duration::from_millis(50))
        .on_retry(|_| println!("  No response came, so it is sent again under the same key"));
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));

    let pay_with = async |card: &str| {
        // No field of a payment is documented, so `card` stands in for the real ones.
        let card = PayOrder::new().with_extra("card", card);
        match journal.checkout(&shop, "cart-17").retry(&policy).pay(&input, &card).await? {
            Outcome::Paid(paid) | Outcome::PaidEarlier(paid) => {
                println!("  Paid for {}", paid.order().id);
                paid.acknowledge().await?;
            }
            Outcome::Declined(error) => println!("  {}", error.message().unwrap_or("Declined")),
            Outcome::Pending(error) => println!("  Not known yet: {error}"),
        }
        Ok::<_, Error>(())
    };

    println!("Paying with a card that has no funds");
    fake.decline_card("empty");
    pay_with("empty").await?;

    println!("Paying with a good card. The money is taken, and the response is lost");
    fake.inject_at(route::PAY_ORDER, Fault::LoseAnswer);
    pay_with("good").await?;

    println!("Pressing Pay again, with a third card");
    pay_with("spare").await?;
    Ok(fake.ledger())
}

#[tokio::test]
async fn only_the_good_card_pays() {
    let ledger = checkout().await.unwrap();
    assert_eq!((ledger.orders.len(), ledger.payments.len()), (1, 1));
    assert_eq!(ledger.payments[0].body["card"], "good");
}
