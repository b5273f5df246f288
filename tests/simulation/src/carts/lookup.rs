//! The app's lookup, with its faults.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use shopeazy_journal::{Lookup, Standing};
use tokio::time::sleep;

use crate::life::MILLISECOND;
use crate::provider::number_in;
use crate::world::{SECOND, World};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LookupKind {
    #[default]
    UpToDate,
    /// It asks the provider by an id in the payment's response, and so sees no bank transfer.
    NeedsResponse,
    /// It tells how the order stood so long ago.
    Lagging(Duration),
}

#[derive(Clone, Copy)]
pub enum LookupFate {
    /// It reads the order at once, and takes this long to say so.
    Answers(Duration),
    Fails,
    Hangs,
}

#[derive(Default)]
pub struct Lookups {
    pub kind: LookupKind,
    /// The next ones meet these.
    pub script: VecDeque<LookupFate>,
    /// `None` once they have stopped failing by chance.
    pub luck: Option<Rng>,
    pub are_down: bool,
}

impl Lookups {
    fn next_fate(&mut self) -> LookupFate {
        if let Some(scripted) = self.script.pop_front() {
            return scripted;
        }
        if self.are_down {
            return LookupFate::Fails;
        }
        let Some(luck) = &mut self.luck else { return LookupFate::Answers(MILLISECOND) };
        match luck.u8(..20) {
            0..=2 => LookupFate::Fails,
            3 => LookupFate::Hangs,
            4 | 5 => LookupFate::Answers(3 * SECOND),
            _ => LookupFate::Answers(MILLISECOND * luck.u32(..20)),
        }
    }
}

/// It never lies, but for its lag.
pub async fn look_up(
    world: World,
    lookups: Arc<Mutex<Lookups>>,
    lookup: Lookup,
) -> Result<Standing, &'static str> {
    let (kind, fate) = {
        let mut lookups = lookups.lock().unwrap();
        (lookups.kind, lookups.next_fate())
    };
    let standing_before = |lag| {
        let state = world.state();
        let provider = state.server.provider.as_ref().unwrap();
        provider.standing(number_in(&lookup.order().id), state.now().saturating_sub(lag))
    };
    let standing = match kind {
        LookupKind::NeedsResponse if lookup.payment().is_none() => Standing::NeedsResponse,
        LookupKind::Lagging(lag) => standing_before(lag),
        _ => standing_before(Duration::ZERO),
    };
    match fate {
        LookupFate::Answers(time) => sleep(time).await,
        LookupFate::Fails => return Err("simulated"),
        LookupFate::Hangs => std::future::pending().await,
    }
    Ok(standing)
}
