//! `mutants`: evidence that the simulation can fail.

use std::path::Path;

use anyhow::{Context, Result};

use crate::project::{Project, mirror, read_files};

struct Mutant {
    name: &'static str,
    file: &'static str,
    right: &'static str,
    wrong: &'static str,
}

const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "a new key per attempt",
        file: "shopeazy-core/src/request/mod.rs",
        right: "IDEMPOTENCY_KEY, key.header()",
        wrong: "IDEMPOTENCY_KEY, crate::new_idempotency_key().header()",
    },
    Mutant {
        name: "doubt that a later attempt clears",
        file: "shopeazy-core/src/history.rs",
        right: "self.earlier_attempt_unproven |= ",
        wrong: "self.earlier_attempt_unproven = ",
    },
    Mutant {
        name: "doubt that a later await clears",
        file: "shopeazy-core/src/history.rs",
        right: "state.in_doubt |= ",
        wrong: "state.in_doubt = ",
    },
    Mutant {
        name: "a key that never expires",
        file: "shopeazy-core/src/call/send.rs",
        right: "history.key_life_left(client.now())?;",
        wrong: "history.freeze();",
    },
    Mutant {
        name: "a call in doubt that follows a new store key",
        file: "shopeazy-core/src/history.rs",
        right: "self.doubts(&state) || state.store_key_is_saved",
        wrong: "state.store_key_is_saved",
    },
    Mutant {
        name: "a saved call that forgets its store key",
        file: "shopeazy-core/src/call/saved.rs",
        right: "store_key.unwrap_or(scope.owner)",
        wrong: "scope.owner",
    },
    Mutant {
        name: "a 503 that is believed for mentioning a code",
        file: "shopeazy-core/src/error/body.rs",
        right: "422 => &[\"validation_error\"]",
        wrong: "503 => &[\"idempotency_unavailable\"]",
    },
    Mutant {
        name: "a correction in doubt that takes a new key",
        file: "shopeazy-core/src/call/correct.rs",
        right: "self.request.key.clone_from(&failed.key);",
        wrong: "",
    },
    Mutant {
        name: "a correction that renews the key's life",
        file: "shopeazy-core/src/history.rs",
        right: "State { first_sent, key_ends, in_doubt: true,",
        wrong: "State { in_doubt: true,",
    },
    Mutant {
        name: "a correction that trusts a stale error",
        file: "shopeazy-core/src/call/correct.rs",
        right: "|history| history.in_doubt()",
        wrong: "|_| false",
    },
    Mutant {
        name: "an unkeyed write in doubt that is resent with a new token",
        file: "shopeazy-core/src/call/send.rs",
        right: "&& error.may_have_applied()",
        wrong: "&& false",
    },
    Mutant {
        name: "a call that loses its doubt while it waits for a turn",
        file: "shopeazy-core/src/call/send.rs",
        right: "not_sent(self.plan.error(attempt, self.run.in_doubt(),",
        wrong: "not_sent(self.plan.error(attempt, false,",
    },
    Mutant {
        name: "a response in a browser that is believed of a request it resent",
        file: "shopeazy-core/src/call/send.rs",
        right: "may_have_applied || may_be_a_repeat",
        wrong: "may_have_applied",
    },
    Mutant {
        name: "a journal that lets one attempt prove a twin's",
        file: "shopeazy-journal/src/record/rules.rs",
        right: "doubt.attempts.remove(index);",
        wrong: "doubt.attempts.clear();",
    },
    Mutant {
        name: "a journal that ignores the owner",
        file: "shopeazy-journal/src/record/rules.rs",
        right: ".map_or(Ok(()), |part| Err(taken_by(part)))",
        wrong: ".map_or(Ok(()), |_| Ok(()))",
    },
    Mutant {
        name: "a journal that renews a key's life",
        file: "shopeazy-journal/src/once/send.rs",
        right: "rules::check_key_lives(entry.first_sent, now)?;",
        wrong: "entry.first_sent = now;",
    },
    Mutant {
        name: "a journal that sends a changed upload",
        file: "shopeazy-journal/src/record/rules.rs",
        right: "doubt.requests.iter().any(clashes)",
        wrong: "doubt.requests.iter().any(clashes) && false",
    },
    Mutant {
        name: "a `finish` that ignores a decline",
        file: "shopeazy-journal/src/record/rules.rs",
        right: "|other| other.stopped = true",
        wrong: "|other| other.stopped = false",
    },
    Mutant {
        name: "a `finish` that misses a decline while it waits",
        file: "shopeazy-journal/src/record/rules.rs",
        right: "attempt.id == *id && !attempt.stopped",
        wrong: "attempt.id == *id",
    },
    Mutant {
        name: "a decline that is shown though it was not recorded",
        file: "shopeazy-journal/src/once/send.rs",
        right: "Err(cause) => Err(core::overruled(error, cause)),\n        }\n    }\n\n    /// The second",
        wrong: "Err(_) => Err(error),\n        }\n    }\n\n    /// The second",
    },
    Mutant {
        name: "a `forget` that takes a live key",
        file: "shopeazy-journal/src/record/rules.rs",
        right: "|left| left.is_zero()",
        wrong: "|_| true",
    },
    Mutant {
        name: "a journal in which a decline is a dead end",
        file: "shopeazy-journal/src/record/rules.rs",
        right: "doubt.requests.iter().any(clashes)",
        wrong: "doubt.requests.iter().any(clashes) || doubt.attempts.iter().any(|a| a.stopped)",
    },
];

/// Those whose names hold `filter`.
pub fn run(project: &Project, filter: &str) -> Result<()> {
    let (original, copy) = (read_files(&project.root)?, project.scratch("mutants"));
    for Mutant { name, file, right, wrong } in MUTANTS.iter().filter(|it| it.name.contains(filter))
    {
        let mut files = original.clone();
        let source = files.get_mut(Path::new(file));
        let source = source.filter(|source| source.contains(right));
        let source =
            source.with_context(|| format!("{file} no longer has `{right}`: update the mutant"))?;
        *source = source.replace(right, wrong);
        mirror(&copy, &files, false)?;

        let histories = if file.contains("journal") { "journal" } else { "calls" };
        let simulate = format!("test --quiet --package simulation {histories}::histories");
        let mut simulate = project.scratch_cargo(&copy, &simulate);
        let output = simulate.env("HISTORIES", "50000").env("RUST_BACKTRACE", "0").output()?;
        let report = String::from_utf8_lossy(&output.stdout);
        // Only the simulation's own verdict counts, and not a failure to compile.
        let verdict = report.lines().find(|line| line.starts_with("seed "));
        let verdict = verdict.with_context(|| {
            format!("not caught: {name}\n{report}{}", String::from_utf8_lossy(&output.stderr))
        })?;
        println!("caught {name}, at {verdict}");
    }
    Ok(())
}
