//! A script's standard error: counters, status lines and everything else.

use std::convert::Infallible;
use std::io::{IsTerminal, Write, stderr};

use anyhow::Result;
use mr_conf::Configuration;
use mr_mapreduce::Task;

use super::protocol::lines;
use crate::streaming::SHOW_STDERR;

/// A longer line is cut into several.
const MAX_LINE_BYTES: usize = 64 << 10;
const KEPT_BYTES: usize = 4096;
const KEPT_LINES: usize = 20;

pub(super) struct Messages {
    prefix: String,
    is_shown: bool,
    /// The latest ordinary lines.
    recent: Vec<u8>,
}

impl Messages {
    pub(super) fn new(conf: &Configuration) -> Result<Self> {
        Ok(Self {
            prefix: conf.get_or("stream.stderr.reporter.prefix", "reporter:")?,
            is_shown: conf.get_bool(SHOW_STDERR, true)?,
            recent: Vec::new(),
        })
    }

    /// Acts on the whole lines at the front of `bytes` and returns their length.
    pub(super) fn read(
        &mut self,
        bytes: &[u8],
        is_last: bool,
        task: &Task,
        mut count: impl FnMut(&str, &str, i64),
    ) -> usize {
        let is_overlong = bytes.len() > MAX_LINE_BYTES && memchr::memchr2(b'\n', b'\r', bytes).is_none();
        let shown = self.recent.len();
        let Ok(used) = lines::<Infallible>(bytes, is_last || is_overlong, |line| {
            let report = line.strip_prefix(self.prefix.as_bytes()).map(String::from_utf8_lossy);
            if let Some(status) = report.as_ref().and_then(|report| report.strip_prefix("status:")) {
                task.set_status(status.trim());
            } else if let Some((group, name, amount)) = report.as_deref().and_then(counter) {
                count(group, name, amount);
            } else {
                if report.is_some() {
                    self.recent
                        .extend_from_slice(b"warning: neither counter:GROUP,NAME,AMOUNT nor status:TEXT: ");
                }
                self.recent.extend_from_slice(line);
                self.recent.push(b'\n');
            }
            Ok(())
        });
        self.show(&self.recent[shown..]);
        // Only whole lines go, since the rest of a secret that was cut in two could not be recognized.
        let excess = self.recent.len().saturating_sub(KEPT_BYTES);
        self.recent.drain(..memchr::memrchr(b'\n', &self.recent[..excess]).map_or(0, |end| end + 1));
        used
    }

    /// Copies whole lines to our own standard error, over the progress bar if there is one.
    pub(super) fn show(&self, lines: &[u8]) {
        if self.is_shown && !lines.is_empty() {
            let mut stderr = stderr().lock();
            let clear: &[u8] = if stderr.is_terminal() { b"\r\x1b[2K" } else { b"" };
            if let Err(error) = stderr.write_all(clear).and_then(|()| stderr.write_all(lines)) {
                log::debug!("cannot show a script's messages: {error}");
            }
        }
    }

    /// The end of a sentence about the script's failure.
    pub(super) fn last_lines(&self) -> String {
        let text = String::from_utf8_lossy(&self.recent);
        let lines: Vec<_> = text.trim_end().lines().collect();
        match &lines[lines.len().saturating_sub(KEPT_LINES)..] {
            [] => " and printed no message".into(),
            last => format!(". Its last messages:\n  | {}", last.join("\n  | ")),
        }
    }
}

fn counter(report: &str) -> Option<(&str, &str, i64)> {
    // Java's `split` drops empty fields at the end.
    let mut fields = report.strip_prefix("counter:")?.trim().trim_end_matches(',').splitn(3, ',');
    Some((fields.next()?, fields.next()?, fields.next()?.parse().ok()?))
}
