//! One process of a shop on the checkout. It runs until it is killed.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::{StreamExt, TryStreamExt, stream};
use shopeazy_fake::look_up;
use shopeazy_journal::{Event, Journal, Outcome, Paid};
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder};
use storefront_client::{Client, RetryPolicy};

use crate::replica::{EMPTY, until_done};

/// The app name of recovery's client, by which the server tells its requests from a shopper's.
pub const RECOVERY: &str = "recovery";
const AT_A_TIME: usize = 8;

/// `settings` are the fake's URL, the prefix of names, its own number, its first cart and its table.
pub async fn run(database: &str, carts: usize, settings: &[String]) -> Result<()> {
    let [url, run, number, first, table] = settings else { bail!("five settings are needed") };
    let client = |app: &str| Client::builder("sez_pub_soak").base_url(url).app_name(app).build();
    let (shop, journal) =
        (&client("shop")?, &until_done(async || Journal::open(database).await).await?);
    let payments = journal.payments(look_up).lookups_per_second(500);
    let payments = payments.quiet(Duration::from_secs(2)).open_for(Duration::from_secs(8));
    let table = File::options().append(true).open(table)?;
    // One write, which a kill cannot cut in two.
    let store = |line: String| (&table).write_all(format!("{line}\n").as_bytes());
    let ship = |paid: &Paid| {
        let cart = paid.cart().rsplit('/').next().unwrap_or_default();
        store(format!("paid {cart} {} {}", paid.order().id, paid.input().lines[0].quantity))
    };
    let policy = RetryPolicy::default().initial_delay(Duration::from_millis(5)).max_attempts(3);
    let (policy, number) = (&policy.max_elapsed(Duration::from_secs(2)), number.parse::<u8>()?);

    let tap = async |cart: usize, quantity: u8, card: &str| -> Result<()> {
        let input = NewOrder::new(
            vec![OrderLine::new("item_456", quantity.into())],
            Customer::new(cart.to_string()),
        );
        let card = PayOrder::new().with_extra("card", card);
        let checkout = payments.checkout(shop, format!("{run}/{cart}")).retry(policy);
        match checkout.pay(&input, &card).await? {
            Outcome::Paid(paid) | Outcome::PaidEarlier(paid) => {
                ship(&paid)?;
                let _comes_again = paid.acknowledge().await;
            }
            Outcome::Started(_) | Outcome::StartedEarlier(_) | Outcome::Declined(_) => {}
            // So that a database that is down does not use up the carts.
            Outcome::Pending(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
        Ok(())
    };
    let shoppers = stream::iter(first.parse()?..carts).map(async |cart| {
        if cart % 3 == 0 {
            tap(cart, 3, EMPTY).await?;
        }
        tap(cart, 1 + number % 2, &format!("card-{number}")).await
    });
    let recover = async {
        let mut recovery = payments.recovery(&client(RECOVERY)?);
        loop {
            let event = recovery.next().await;
            match &event {
                Event::Paid(paid) => ship(paid).and(store(format!("recovered {}", paid.cart())))?,
                Event::NotPaid(_) => store(format!("unpaid {}", event.cart()))?,
                Event::NeedsReview(review) => bail!("{review:?}"),
            }
            let _comes_again = event.acknowledge().await;
        }
    };
    tokio::try_join!(shoppers.buffer_unordered(AT_A_TIME).try_collect::<()>(), recover)
        .map(|((), ())| ())
}
