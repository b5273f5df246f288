//! `mutants`: evidence that the simulation can fail.

mod calls;
mod carts;
mod journal;

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::project::{Files, Project, mirror, read_files};

struct Mutant {
    name: &'static str,
    file: &'static str,
    right: &'static str,
    wrong: &'static str,
}

/// Each simulation, with the mutants that it must catch.
const SIMULATIONS: [(&str, &[Mutant]); 3] =
    [("calls", calls::MUTANTS), ("journal", journal::MUTANTS), ("carts", carts::MUTANTS)];

/// The seed that last caught each mutant. It is tried first, which saves a search.
const SEEDS: &str = "xtask/src/mutants/seeds.json";
const LONGEST_SEARCH: u64 = 10_000;

/// Those whose names, or whose simulation's, hold `filter`. Of all of them, it takes one in
/// so many, from an offset.
pub fn run(project: &Project, filter: &str, one_in: NonZeroUsize, offset: usize) -> Result<()> {
    let (original, copy) = (read_files(&project.root)?, project.scratch("mutants"));
    let mut seeds: BTreeMap<String, u64> = serde_json::from_str(&original[Path::new(SEEDS)])?;
    let mut missed = 0;
    for (simulation, mutants) in SIMULATIONS {
        let share = mutants.iter().skip(offset % one_in).step_by(one_in.get());
        for mutant in share.filter(|it| simulation == filter || it.name.contains(filter)) {
            mirror(&copy, &mutant.applied_to(&original)?, false)?;
            let search = |first, count| simulate(project, &copy, simulation, first, count);
            let known = seeds.get(mutant.name).and_then(|seed| search(*seed, 1).ok());
            match known.map_or_else(|| search(0, LONGEST_SEARCH), Ok) {
                Ok((seed, verdict)) => {
                    println!("caught {}, at seed {seed}:{verdict}", mutant.name);
                    if seeds.insert(mutant.name.into(), seed) != Some(seed) {
                        fs::write(project.root.join(SEEDS), format!("{:#}\n", json!(seeds)))?;
                    }
                }
                Err(output) => {
                    println!("MISSED {}\n{output}", mutant.name);
                    missed += 1;
                }
            }
        }
    }
    ensure!(missed == 0, "the simulation missed {missed} mutants");
    Ok(())
}

/// Gives the seed and the verdict of a history that fails. A failure to compile does not count.
fn simulate(
    project: &Project,
    copy: &Path,
    simulation: &str,
    first: u64,
    count: u64,
) -> Result<(u64, String)> {
    let test = format!("test --quiet --package simulation {simulation}::histories");
    let mut test = project.scratch_cargo(copy, &test);
    test.env("FIRST_SEED", first.to_string()).env("HISTORIES", count.to_string());
    let output = test.env("RUST_BACKTRACE", "0").env("CARGO_INCREMENTAL", "1").output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    let verdict = report.lines().find_map(|line| line.strip_prefix("seed ")?.split_once(':'));
    let (seed, verdict) =
        verdict.with_context(|| format!("{report}{}", String::from_utf8_lossy(&output.stderr)))?;
    Ok((seed.parse()?, verdict.to_owned()))
}

impl Mutant {
    fn applied_to(&self, original: &Files) -> Result<Files> {
        let (Self { file, right, wrong, .. }, mut files) = (self, original.clone());
        let source = files.get_mut(Path::new(file)).filter(|source| source.contains(right));
        let source =
            source.with_context(|| format!("{file} no longer has `{right}`: update the mutant"))?;
        *source = source.replace(right, wrong);
        Ok(files)
    }
}

#[test]
fn every_mutant_still_applies() {
    let original = read_files(&Project::at(None).unwrap().root).unwrap();
    for mutant in SIMULATIONS.iter().flat_map(|(_, mutants)| *mutants) {
        assert_ne!(mutant.applied_to(&original).unwrap(), original, "{}", mutant.name);
    }
}
