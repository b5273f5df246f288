//! The processes of a soak.

use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Result, ensure};

/// A soak that takes longer is stuck.
pub const LONGEST: Duration = Duration::from_secs(15 * 60);

/// Killed when dropped, so that a failed run leaves nothing behind.
pub struct Replica(pub Child);

impl Replica {
    pub fn has_finished(&mut self) -> Result<bool> {
        let Some(status) = self.0.try_wait()? else { return Ok(false) };
        ensure!(status.success(), "a replica failed ({status})");
        Ok(true)
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run_midway(command: &str) -> Result<()> {
    ensure!(Command::new("sh").args(["-c", command]).status()?.success(), "{command} failed");
    println!("ran `{command}` midway");
    Ok(())
}
