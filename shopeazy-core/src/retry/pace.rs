//! Finding a rate limit that the server does not state, by experiment.
//!
//! Requests go out in rounds, each at one rate. A round with no more 429s than noise explains is
//! followed by a faster one, in ever larger steps. Any other is followed by a control, a little
//! slower than the server has just taken them. What is refused even then is noise, which comes at
//! any rate. If that is most requests, pacing is useless.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::clock::Instant;

/// A round has a second's requests, and at least this many.
const SHORTEST_ROUND: f64 = 8.0;
/// The least step up, and the largest. Past what the server last took, each is the cube of the last.
const LEAST_GAIN: f64 = 1.08;
const MOST_GAIN: f64 = 2.0;
/// A control's rate, as a share of what the server has taken.
const CONTROL: f64 = 0.9;
/// A step up is taken back at once after this many more 429s than noise explains.
const OVERSHOOT: f64 = 6.0;
/// In requests a second, until one has passed. A control is slower only by halves.
const CRAWL: f64 = 4.0;
const RATES: RangeInclusive<f64> = 0.25..=1e6;
/// Noise explains this many standard deviations more than its mean.
const DEVIATIONS: f64 = 2.0;
/// How much a control counts, against the one after it.
const MEMORY: f64 = 0.9;
/// With this share of 429s in a control, pacing is useless.
const HOPELESS: f64 = 0.5;
/// While more calls wait than can be served in time, each unused turn loses one. So this share of
/// 429s is then put up with.
const WHEN_PRESSED: f64 = 0.3;

/// Why there should be no more pacing.
pub(super) enum StopPacing {
    /// The calls come far more slowly than they may.
    Needless,
    Useless,
}

/// A request's place in the rounds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PaceTicket {
    round: u32,
    /// How many of its round have left, itself included.
    count: f64,
    /// Since the first of them left.
    elapsed: Duration,
}

pub(super) struct Pace {
    round: Round,
    gain: f64,
    /// The rate that the server took when it last limited a round.
    taken: f64,
    /// How many requests the server lets through at once. A limit can hide for no longer.
    burst: f64,
    /// The requests of recent controls, and those of them that were refused.
    control_sent: f64,
    control_refused: f64,
    /// More calls wait than can be served in time.
    is_pressed: bool,
}

struct Round {
    number: u32,
    kind: RoundKind,
    rate: f64,
    began: Option<Instant>,
    sent: f64,
    refused: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum RoundKind {
    /// The limit's window may still be used up.
    Opening,
    Faster {
        than: f64,
    },
    Steady,
    /// The second is for a first that was too fast, or that met a window which was used up.
    Control {
        after: f64,
        is_second: bool,
    },
}

impl Pace {
    /// `burst` requests passed in the second before pacing began.
    pub(super) fn new(burst: f64) -> Self {
        Self {
            round: Round::new(0, RoundKind::Opening, CRAWL),
            gain: MOST_GAIN,
            taken: 0.0,
            burst,
            control_sent: 0.0,
            control_refused: 0.0,
            is_pressed: false,
        }
    }

    pub(super) fn interval(&self) -> Duration {
        Duration::from_secs_f64(self.round.rate.recip())
    }

    pub(super) fn ticket(&mut self, now: Instant, is_pressed: bool) -> PaceTicket {
        self.is_pressed = is_pressed;
        self.round.sent += 1.0;
        let elapsed = now - *self.round.began.get_or_insert(now);
        PaceTicket { round: self.round.number, count: self.round.sent, elapsed }
    }

    /// Notes a response. A request that left before pacing began has no ticket.
    ///
    /// A refusal comes no later than a success, so the requests before this one that have not been
    /// refused are taken to have passed.
    pub(super) fn note(
        &mut self,
        ticket: Option<PaceTicket>,
        is_refused: bool,
    ) -> Option<StopPacing> {
        let Some(ticket) = ticket else {
            self.burst += f64::from(!is_refused);
            return None;
        };
        if ticket.round != self.round.number {
            return None;
        }
        self.round.refused += f64::from(is_refused);
        let Round { kind, rate, refused, .. } = self.round;
        let expected = ticket.count * self.noise();
        // At a crawl a round takes seconds, so a single 429 is not enough to slow down for.
        let excess = refused - expected - (DEVIATIONS * expected.sqrt()).max((rate < CRAWL).into());
        let is_whole = ticket.count >= rate.max(SHORTEST_ROUND);
        // While the rate doubles, a round may end once it has sent more than the server's burst.
        let has_shown_all =
            is_whole || (self.gain == MOST_GAIN && ticket.count >= self.burst.max(SHORTEST_ROUND));
        match kind {
            RoundKind::Opening if !is_refused => {
                let burst = self.burst.max(CRAWL / MOST_GAIN);
                self.begin(RoundKind::Faster { than: burst }, MOST_GAIN * burst);
            }
            RoundKind::Faster { than } if excess >= OVERSHOOT => {
                (self.gain, self.taken) = (LEAST_GAIN, than);
                self.begin(RoundKind::Steady, than);
            }
            RoundKind::Faster { .. } | RoundKind::Steady if has_shown_all && excess <= 0.0 => {
                return self.judge(ticket, false);
            }
            _ if is_whole => return self.judge(ticket, excess > 0.0),
            _ => {}
        }
        None
    }

    fn judge(
        &mut self,
        PaceTicket { count, elapsed, .. }: PaceTicket,
        is_limited: bool,
    ) -> Option<StopPacing> {
        let Round { kind, rate, refused, .. } = self.round;
        let refused = refused.min(count);
        let (share, sent_at) = (refused / count, rate.min((count - 1.0) / elapsed.as_secs_f64()));
        let passed_at = sent_at * (1.0 - share);

        match kind {
            RoundKind::Opening => return Some(StopPacing::Useless),
            RoundKind::Control { is_second, .. }
                if share > HOPELESS && (is_second || rate <= CRAWL) =>
            {
                return Some(StopPacing::Useless);
            }
            RoundKind::Control { after, is_second }
                if is_second || !is_limited || share < 1.0 - CONTROL =>
            {
                self.control_sent = MEMORY * self.control_sent + count;
                self.control_refused = MEMORY * self.control_refused + refused;
                // A step must stand out from the noise.
                self.gain =
                    (LEAST_GAIN + DEVIATIONS * (self.noise() / count).sqrt()).min(MOST_GAIN);
                self.speed_up(rate.max(CONTROL * after / (1.0 - self.noise())));
            }
            _ if is_limited => {
                let control = RoundKind::Control {
                    after: passed_at,
                    is_second: matches!(kind, RoundKind::Control { .. }),
                };
                let taken = passed_at / (1.0 - self.noise());
                self.taken = taken;
                self.begin(control, (CONTROL * taken).max(CRAWL.min(rate / 2.0)));
            }
            _ if sent_at < rate / 10.0 => return Some(StopPacing::Needless),
            _ => self.speed_up(rate),
        }
        None
    }

    fn speed_up(&mut self, from: f64) {
        self.begin(RoundKind::Faster { than: from }, from * self.gain);
        if from > self.taken {
            self.gain = self.gain.powi(3).min(MOST_GAIN);
        }
    }

    fn begin(&mut self, kind: RoundKind, rate: f64) {
        self.round = Round::new(
            self.round.number.wrapping_add(1),
            kind,
            rate.clamp(*RATES.start(), *RATES.end()),
        );
    }

    fn noise(&self) -> f64 {
        let measured = self.control_refused / self.control_sent.max(1.0);
        if self.is_pressed { measured.max(WHEN_PRESSED) } else { measured }
    }
}

impl Round {
    fn new(number: u32, kind: RoundKind, rate: f64) -> Self {
        Self { number, kind, rate, began: None, sent: 0.0, refused: 0.0 }
    }
}
