//! The shop through HTTP, judged by the fake's ledger.

use std::time::Duration;

use anyhow::Result;
use shopeazy_fake::{FakeShopEazy, Fault, StatusCode, route};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

use crate::demo::{self, Tab, heading};
use crate::orders::Orders;
use crate::{Shop, start_fake};

async fn start() -> Result<(FakeShopEazy, TempDir, Shop, Tab)> {
    let (fake, folder) = (start_fake().await, TempDir::new()?);
    let shop = Shop::start(&fake, folder.path()).await?;
    let tab = Tab::open(&shop.url).await?;
    Ok((fake, folder, shop, tab))
}

fn table(folder: &TempDir) -> Result<Orders> {
    Orders::open(&folder.path().join("orders.db"))
}

/// The quantities that were paid for, once the shop's table is seen to agree with the ledger.
async fn sold(fake: &FakeShopEazy, folder: &TempDir) -> Result<Vec<i64>> {
    let (ledger, rows) = (fake.ledger(), table(folder)?.paid("").await?);
    assert_eq!(rows.len(), ledger.payments.len());
    for (row, payment) in rows.iter().zip(&ledger.payments) {
        let order = ledger.orders.iter().find(|order| order.id == payment.order_id).unwrap();
        assert_eq!(order.id, row.order_id);
        assert_eq!(order.body["lines"][0]["quantity"], row.quantity);
    }
    Ok(rows.iter().map(|row| row.quantity).collect())
}

async fn until(is_so: impl AsyncFn() -> bool) {
    let waiting = async {
        while !is_so().await {
            sleep(Duration::from_millis(5)).await;
        }
    };
    timeout(Duration::from_secs(20), waiting).await.expect("it never happened");
}

#[tokio::test]
async fn after_a_decline_the_edited_cart_is_paid_and_the_next_is_new() -> Result<()> {
    let (fake, folder, _shop, tab) = start().await?;
    assert_eq!(heading(&tab.pay(0, "good").await?), "Order refused");
    assert_eq!(heading(&tab.pay(3, "empty").await?), "Card declined");
    assert_eq!(heading(&tab.pay(2, "good").await?), "Paid");
    let page = tab.pay(5, "spare").await?;
    assert!(heading(&page) == "Already paid" && page.contains("2 × rooibos"), "{page}");
    assert_eq!(sold(&fake, &folder).await?, [2]);

    assert_eq!(heading(&tab.another().await?.pay(4, "good").await?), "Paid");
    assert_eq!(sold(&fake, &folder).await?, [2, 4]);
    Ok(())
}

#[tokio::test]
async fn a_double_tap_pays_once() -> Result<()> {
    let (fake, folder, _shop, tab) = start().await?;
    fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_millis(200)));
    let (one, other) = tokio::try_join!(tab.pay(1, "good"), tab.pay(1, "good"))?;
    assert_eq!([heading(&one), heading(&other)], ["Paid"; 2]);
    assert_eq!((sold(&fake, &folder).await?, fake.ledger().orders.len()), (vec![1], 1));
    Ok(())
}

#[tokio::test]
async fn recovery_records_a_payment_that_a_crash_hid() -> Result<()> {
    let (fake, folder, shop, tab) = start().await?;
    fake.inject_at(route::PAY_ORDER, Fault::Slow(Duration::from_secs(60)));
    // Hanging up drops the handler, which stands in for a crash: only the databases are left.
    tokio::select! {
        page = tab.pay(2, "good") => panic!("{page:?}"),
        () = until(async || !fake.ledger().payments.is_empty()) => drop(shop),
    }
    let (_shop, orders) = (Shop::start(&fake, folder.path()).await?, table(&folder)?);
    assert_eq!(orders.paid("").await?, []);

    fake.advance_clock(Duration::from_mins(10));
    until(async || !orders.paid("").await.unwrap().is_empty()).await;
    // As a late event would.
    orders.set_not_paid(&orders.paid("").await?[0].cart).await?;
    assert_eq!(sold(&fake, &folder).await?, [2]);
    Ok(())
}

#[tokio::test]
async fn it_starts_in_an_outage_with_a_cart_in_doubt() -> Result<()> {
    let (fake, folder, shop, mut tab) = start().await?;
    assert_eq!(heading(&tab.pay(1, "offline").await?), "We are checking your payment");
    drop(shop);
    fake.set_outage(true);
    fake.advance_clock(Duration::from_mins(10));
    let sent = fake.requests().len();

    let shop = timeout(Duration::from_secs(5), Shop::start(&fake, folder.path())).await??;
    tab.url.clone_from(&shop.url);
    assert_eq!(heading(&Tab::open(&shop.url).await?.page), "Your cart");
    assert_eq!(heading(&tab.another().await?.page), "We are checking your payment");
    until(async || fake.requests().len() > sent).await;
    assert!(fake.ledger().payments.is_empty());

    fake.set_outage(false);
    assert_eq!(heading(&tab.pay(1, "good").await?), "Paid");
    assert_eq!(sold(&fake, &folder).await?, [1]);
    Ok(())
}

#[tokio::test]
async fn no_text_becomes_markup() -> Result<()> {
    let (fake, _folder, _shop, tab) = start().await?;
    fake.refuse(route::PAY_ORDER, StatusCode::PAYMENT_REQUIRED, "card_declined", "<script>");
    let page = tab.pay(1, "good").await?;
    assert!(page.contains("&lt;script&gt;") && page.contains("&quot;&lt;Sips&gt;&quot;"), "{page}");

    fake.respond(route::CREATE_ORDER, |_, usual| usual.with_field("id", "<b>"));
    assert!(!tab.pay(2, "good").await?.contains("<b>"));
    assert!(!tab.another().await?.page.contains("<b>"));
    Ok(())
}

#[tokio::test]
async fn the_demo_pays_once() -> Result<()> {
    let (fake, folder, shop, _) = start().await?;
    demo::play(&fake, &shop.url).await?;
    assert_eq!(sold(&fake, &folder).await?, [2]);
    Ok(())
}
