//! Finishing a payment that a crash interrupted, with saved calls in files.
//!
//! Store the call, send it, and delete it after a success or a refusal. Whatever is still stored at
//! start-up is resumed. This suits one process that pays for one order at a time. For more, use the
//! journal's checkout, as the `shop` example does: its recovery never charges.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use shopeazy_fake::{FakeShopEazy, Fault, Ledger, StatusCode, route};
use storefront_client::models::{Customer, NewOrder, OrderLine, PayOrder, Payment};
use storefront_client::{Call, Client, Error, Response, RetryPolicy, SavedCall};
use tempfile::{NamedTempFile, TempDir};

/// The outer error is the disk's, and the inner one the payment's.
type Paid = Result<Result<Response<Payment>, Error>>;

struct Till {
    shop: Client,
    folder: PathBuf,
}

impl Till {
    /// `failed` is the error of this order's last payment, if there was one.
    async fn pay(&self, order_id: &str, card: &str, failed: Option<&Error>) -> Paid {
        let mut call = self.shop.orders().pay(order_id, &PayOrder::new().with_extra("card", card));
        if let Some(error) = failed {
            call = call.correcting(error);
        }
        // Whole and on disk before anything is sent. A payment that is still stored is in doubt, so
        // it is never replaced: `recover` must settle it first.
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(&call.save()?)?)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(self.pending())?;
        self.sync_folder()?;
        self.send(call).await
    }

    /// Resumes the stored payment, if there is one.
    async fn recover(&self) -> Option<Paid> {
        let resume = async {
            let saved: SavedCall = serde_json::from_slice(&fs::read(self.pending())?)?;
            ensure!(saved.operation() == "orders.pay", "the stored call is not a payment");
            self.send(self.shop.resume(saved)).await
        };
        if self.pending().exists() { Some(resume.await) } else { None }
    }

    async fn send(&self, call: Call<Payment>) -> Paid {
        let result = call.retry(&RetryPolicy::default()).await;
        // A declined payment must go before the shopper hears of it, or the next start would charge
        // that card after all.
        let is_settled =
            result.as_ref().err().is_none_or(|error| !error.may_have_applied() || error.declined());
        if is_settled {
            fs::remove_file(self.pending())?;
            self.sync_folder()?;
        }
        Ok(result)
    }

    fn pending(&self) -> PathBuf {
        self.folder.join("payment.json")
    }

    fn sync_folder(&self) -> Result<()> {
        if cfg!(unix) {
            fs::File::open(&self.folder)?.sync_all()?;
        }
        Ok(())
    }
}

async fn decline_crash_and_restart(folder: &Path) -> Result<Ledger> {
    let fake = FakeShopEazy::start().await;
    let start_up = || -> Result<Till> {
        let shop = Client::builder("sez_pub_example").base_url(fake.url()).build()?;
        Ok(Till { shop, folder: folder.to_owned() })
    };

    let till = start_up()?;
    let input = NewOrder::new(vec![OrderLine::new("item_456", 1)], Customer::new("Sipho Dlamini"));
    let order = till.shop.orders().create(&input).await?;

    fake.refuse(route::PAY_ORDER, StatusCode::PAYMENT_REQUIRED, "card_declined", "No funds.");
    let declined = till.pay(&order.id, "first", None).await?.err();
    println!("The first card was declined: {}", declined.as_ref().is_some_and(Error::refused));

    fake.inject(Fault::Slow(Duration::from_secs(1)));
    let money_is_taken = async {
        while fake.ledger().payments.is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    // Dropping the future stands in for the crash: only the file is left.
    tokio::select! {
        result = till.pay(&order.id, "second", declined.as_ref()) => drop(result??),
        () = money_is_taken => println!("Crashed after the second card paid, before the response"),
    }

    for start in ["Restarted", "Restarted again"] {
        match start_up()?.recover().await {
            Some(paid) => println!("{start}. The payment had gone through: {}", paid??.replayed()),
            None => println!("{start}. Nothing was left to resume"),
        }
    }
    Ok(fake.ledger())
}

#[tokio::main]
async fn main() -> Result<()> {
    let ledger = decline_crash_and_restart(TempDir::new()?.path()).await?;
    println!("Ledger: payments {}", ledger.payments.len());
    Ok(())
}

#[tokio::test]
async fn only_the_second_card_pays_and_nothing_is_left() {
    let folder = TempDir::new().unwrap();
    let ledger = decline_crash_and_restart(folder.path()).await.unwrap();
    let cards: Vec<_> = ledger.payments.iter().map(|payment| &payment.body["card"]).collect();
    assert_eq!(cards, ["second"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
