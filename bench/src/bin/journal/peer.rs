//! DBOS, the nearest peer: a workflow of one step, which places the same order.

use anyhow::Result;
use dbos::{Config, DBOS, EngineOnly, RunOptions, WorkflowRef};
use storefront_client::RetryPolicy;
use storefront_client::models::{NewOrder, Order};

use crate::load::Shop;

pub struct Peer {
    dbos: DBOS,
    workflow: WorkflowRef<NewOrder, Option<Order>, EngineOnly>,
}

impl Peer {
    pub async fn start(url: &str, shop: &Shop) -> Result<Self> {
        let config = Config { app_version: Some("1".into()), ..Config::new("bench", url) };
        let (dbos, client) = (DBOS::new(config), shop.client.clone());
        let workflow = dbos.register_workflow("order", move |input: NewOrder| {
            let call = client.orders().create(&input).retry(&RetryPolicy::default());
            async move {
                let place = || {
                    let call = call.clone();
                    async move { Ok(call.await.ok().map(|order| (*order).clone())) }
                };
                dbos::step("place", place).await
            }
        })?;
        dbos.launch().await?;
        Ok(Self { dbos, workflow })
    }

    pub async fn order(&self, name: &str, input: &NewOrder) -> Result<()> {
        let options = RunOptions { workflow_id: Some(name), ..RunOptions::default() };
        anyhow::ensure!(self.workflow.run_with(input.clone(), options).await?.is_some());
        Ok(())
    }

    pub async fn stop(self) {
        self.dbos.shutdown().await;
    }
}
