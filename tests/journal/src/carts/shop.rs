//! One process of a shop on the checkout. It runs until it is killed.

use std::fs::File;
use std::future::ready;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use shopeazy_fake::look_up;
use shopeazy_journal::{Event, Journal, Outcome};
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
    let table = Arc::new(File::options().append(true).open(table)?);
    let policy = RetryPolicy::default().initial_delay(Duration::from_millis(5)).max_attempts(3);
    let (policy, number) = (&policy.max_elapsed(Duration::from_secs(2)), number.parse::<u8>()?);

    let tap = async |cart: usize, quantity: u8, card: &str| -> Result<()> {
        let (input, card) =
            (test_data::order_for(cart.to_string(), quantity.into()), test_data::card(card));
        let checkout = payments.checkout(shop, format!("{run}/{cart}")).retry(policy);
        match checkout.pay(&input, &card).await? {
            // So that a database that is down does not use up the carts.
            Outcome::Pending(_) | Outcome::Unpaid(_) => {
                tokio::time::sleep(Duration::from_millis(50)).await
            }
            Outcome::NeedsReview(review) => bail!("{review:?}"),
            _ => {}
        }
        Ok(())
    };
    let shoppers = stream::iter(first.parse()?..carts).map(async |cart| {
        if cart % 3 == 0 {
            tap(cart, 3, EMPTY).await?;
        }
        tap(cart, 1 + number % 2, &format!("card-{number}")).await
    });
    let recovery =
        payments.recovery(&client(RECOVERY)?).run(move |event| ready(record(&table, &event)));
    tokio::try_join!(shoppers.buffer_unordered(AT_A_TIME).try_collect::<()>(), recovery.map(Ok))?;
    Ok(())
}

/// The one place in which this shop records anything.
fn record(mut table: &File, event: &Event) -> io::Result<()> {
    let cart = event.cart().rsplit('/').next().unwrap_or_default();
    let line = match event {
        Event::Paid(paid) => {
            format!("paid {cart} {} {}\n", paid.order().id, paid.input().lines[0].quantity)
        }
        Event::NotPaid(_) => format!("unpaid {cart}\n"),
        Event::NeedsReview(review) => format!("review {cart} {review}\n"),
    };
    // One write, which a kill cannot cut in two.
    table.write_all(line.as_bytes())
}
