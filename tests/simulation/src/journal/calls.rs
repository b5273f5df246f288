//! The journal's methods, each with what must be true of its result.

use std::time::Duration;

use serde_json::Value;
use storefront_client::{
    Call, Client, Conflict, Error, Method, Multipart, Response, new_idempotency_key,
};

use super::shop::{Card, HOUSEKEEPER, Process, Shop, Weather, has_key, is_of_latest};
use crate::database::NAME;
use crate::life::Life;
use crate::server::Sent;

/// Gives the number of attempts of a success, unless it was cut short.
pub async fn once(
    shop: &Shop,
    life: Life,
    card: Card,
    has_wrong_header: bool,
) -> Option<Result<u32, Error>> {
    let process = shop.process(Some(card));
    shop.callers.borrow_mut()[process.number].has_wrong_header = has_wrong_header;
    if shop.uploads {
        let call = process.client.write(Method::POST, "/pay", new_idempotency_key());
        let call = call.multipart(Multipart::new().text("card", card.text()));
        return process.lives(life, send(shop, &process, call.into(), card)).await;
    }
    let call = process.client.orders().pay("order_1", &test_data::card(&card.text()));
    process.lives(life, send(shop, &process, call, card)).await
}

async fn send<T>(
    shop: &Shop,
    process: &Process<'_>,
    call: Call<T>,
    card: Card,
) -> Result<u32, Error> {
    let call = call.header("x-mark", card.0.to_string()).retry(&process.policy);
    let has_wrong_header = shop.callers.borrow()[process.number].has_wrong_header;
    let call = if has_wrong_header { call.header("x-wrong", "yes") } else { call };
    let result = process.journal.once(NAME, call).await;
    check(shop, process, &result, Some(card));
    if let Err(error) = &result {
        let gave_up = error.conflict() == Some(Conflict::OtherOwner) && !error.may_have_applied();
        shop.ensure(!gave_up, "a call with no doubt gave up for a new store key");
        // Just when other taps may be waiting.
        if error.declined() && shop.weather == Weather::StrayDeclines && shop.choose(0..4) == 0 {
            shop.use_store_key(shop.choose([0, 1]));
        }
    }
    result.map(|response| response.attempts())
}

pub async fn finish_all(shop: &Shop, life: Life) {
    if shop.housekeeper().unfinished().await.is_ok_and(|names| !names.is_empty()) {
        finish(shop, life).await;
    }
}

/// Says whether it found the response.
pub async fn finish(shop: &Shop, life: Life) -> bool {
    let process = shop.process(None);
    let finishing = process.journal.finish(&process.client, NAME, &process.policy);
    let result = process.lives(life, finishing).await;
    result
        .inspect(|result| check(shop, &process, result, None))
        .is_some_and(|result| result.is_ok())
}

/// Whether the name's response is stored.
pub async fn has_response(shop: &Shop) -> bool {
    let process = shop.process(None);
    process.journal.response::<Value>(&process.client, NAME).await.is_ok_and(|it| it.is_some())
}

/// Another store asks for the name.
pub async fn pry(shop: &Shop) {
    let (process, stranger) = (shop.process(None), shop.world.client::<Client>("sez_pub_stranger"));
    let response = process.journal.response::<Value>(&stranger, NAME).await;
    let finished = process.journal.finish(&stranger, NAME, &process.policy).await;
    shop.ensure(
        !matches!(response, Ok(Some(_))) && finished.is_err(),
        "another owner got the response",
    );
}

fn check<T>(
    shop: &Shop,
    process: &Process<'_>,
    result: &Result<Response<T>, Error>,
    card: Option<Card>,
) {
    shop.callers.borrow_mut()[process.number].showed_a_decline =
        result.as_ref().is_err_and(Error::declined);
    // Each version of `latest` is an action of its own.
    let version_key = is_of_latest(shop.seed).then(|| shop.key().unwrap_or_default());
    let (callers, state, table) =
        (shop.callers.borrow(), shop.world.state(), shop.database.table());
    // Since then the journal has neither lost the name nor been told to drop it.
    let housekeeping = table.commits_by(HOUSEKEEPER).map(|commit| commit.at);
    let known_from =
        housekeeping.chain(table.losses.iter().copied()).max().unwrap_or(Duration::ZERO);
    match result {
        Ok(response) => {
            let key = response.idempotency_key().unwrap().as_str();
            // The server compares no files, so after lost commits only a first send can tell.
            let may_be_another_file = shop.uploads
                && !table.losses.is_empty()
                && state.sent.iter().filter(|it| it.at > known_from).count() != 1;
            let is_it = |write: &Sent| {
                has_key(write, key)
                    && (may_be_another_file || card.is_none_or(|card| write.mark == card.0))
            };
            shop.ensure(state.server.ledger.iter().any(is_it), "a success was not written");

            let has_heard = state
                .heard
                .last()
                .is_some_and(|it| it.request.caller == process.number && it.at > known_from);
            let is_stored =
                table.row.as_ref().is_some_and(|row| row.details.contains(r#""done":"#));
            // The entry of `latest` has room for its highest version only.
            let is_current = version_key.as_ref().is_none_or(|current| current == key);
            let must_be = has_heard && is_current && !table.failed.contains(&process.number);
            shop.ensure(is_stored || !must_be, "a success was not stored");
        }
        Err(error) => {
            let began = callers[process.number].began;
            let is_known = |write: &Sent| {
                let by = &callers[write.caller];
                version_key.as_ref().is_none_or(|key| has_key(write, key))
                    && by.began > known_from
                    && (write.caller == process.number || (by.ended > by.began && by.ended < began))
            };
            let is_right = error.may_have_applied() || !state.written_or_on_the_way().any(is_known);
            shop.ensure(is_right, &format!("doubt was lost: {error}"));
        }
    }
}
