//! Running a client, natively or under valgrind.

use std::env;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bench::server::Server;
use tempfile::NamedTempFile;

use crate::contenders::Load;

pub struct Bench(Server);

pub struct Heap {
    pub allocations: f64,
    pub bytes: f64,
    /// Of the whole process, not per call.
    pub peak_bytes: f64,
}

impl Bench {
    pub fn start() -> Result<Self> {
        Server::start().map(Self)
    }

    pub fn calls_per_second(&self, load: Load) -> Result<f64> {
        let seconds: f64 =
            self.run(&mut Command::new(env::current_exe()?), load)?.trim().parse()?;
        Ok(load.calls as f64 / seconds)
    }

    /// Per call. A run with twice the calls, less one with `load`'s, leaves out start-up.
    pub fn instructions(&self, load: Load) -> Result<f64> {
        let total =
            |calls| figure(&self.valgrind("callgrind", Load { calls, ..load })?, "Collected :", 0);
        Ok((total(2 * load.calls)? - total(load.calls)?) / load.calls as f64)
    }

    /// Per call, by the same method.
    pub fn heap(&self, load: Load) -> Result<Heap> {
        let short = self.valgrind("dhat", load)?;
        let long = self.valgrind("dhat", Load { calls: 2 * load.calls, ..load })?;
        let per_call = |at| -> Result<f64> {
            Ok((figure(&long, "Total:", at)? - figure(&short, "Total:", at)?) / load.calls as f64)
        };
        Ok(Heap {
            bytes: per_call(0)?,
            allocations: per_call(3)?,
            peak_bytes: figure(&long, "At t-gmax:", 0)?,
        })
    }

    fn valgrind(&self, tool: &str, load: Load) -> Result<String> {
        let unused = NamedTempFile::new()?;
        let mut command = Command::new("valgrind");
        command.args([
            format!("--tool={tool}"),
            format!("--{tool}-out-file={}", unused.path().display()),
        ]);
        self.run(command.arg("--log-fd=1").arg(env::current_exe()?), load)
    }

    fn run(&self, command: &mut Command, load: Load) -> Result<String> {
        let Load { contender, calls, at_a_time, megabytes, failures } = load;
        let arguments =
            format!("{contender:?} {calls} {at_a_time} {megabytes} {failures}").to_lowercase();
        let output = command
            .args(["client", &self.0.url])
            .args(arguments.split(' '))
            .stderr(Stdio::inherit())
            .output();
        let output = output
            .with_context(|| format!("cannot run {:?}; is it installed?", command.get_program()))?;
        ensure!(output.status.success(), "the client failed: {arguments}");
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// The number that is word `at` after `label`, in valgrind's summary.
fn figure(summary: &str, label: &str, at: usize) -> Result<f64> {
    let word = summary.split_once(label).and_then(|(_, rest)| rest.split_whitespace().nth(at));
    Ok(word
        .with_context(|| format!("valgrind did not print {label:?}"))?
        .replace(',', "")
        .parse()?)
}
