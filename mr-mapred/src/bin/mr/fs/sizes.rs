//! Commands that add up sizes: `-du`, `-count` and `-df`.

use std::ffi::OsString;
use std::io::Write;

use anyhow::Result;
use mr_io::fs::FileStatus;

use super::shell::{Item, Shell, fault};

pub(super) fn du(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let mut rows = Vec::new();
    let items = shell.expand_or_here(args)?;
    shell.each(items, |shell, item| {
        let parts = if item.status.is_dir && !shell.has("-s") { shell.children(&item)? } else { vec![item] };
        shell.each(parts, |shell, part| {
            let total = total(shell, &part)?;
            let sizes = [total.bytes, total.stored].map(|bytes| size(shell, bytes));
            rows.push((sizes, part.shown));
            Ok(())
        })
    })?;
    if shell.has("-v") && !rows.is_empty() {
        let header = ["SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS"].map(String::from);
        rows.insert(0, (header, "FULL_PATH_NAME".into()));
    }
    let [a, b] = [0, 1].map(|at| rows.iter().map(|(sizes, _)| sizes[at].len()).max().unwrap_or(0));
    rows.iter()
        .try_for_each(|([len, stored], shown)| shell.print(format_args!("{len:<a$}  {stored:<b$}  "), shown))
}

pub(super) fn count(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (with_quotas, with_counts) = (shell.has("-q") || shell.has("-u"), !shell.has("-u"));
    let row = |[a, b, c, d]: [&str; 4], [directories, files, bytes]: [&str; 3]| {
        let quotas = with_quotas.then(|| format!("{a:>12} {b:>15} {c:>15} {d:>15} "));
        let counts = with_counts.then(|| format!("{directories:>12} {files:>12} {bytes:>18} "));
        quotas.into_iter().chain(counts).collect::<String>()
    };
    if shell.has("-v") {
        let quotas = ["QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA"];
        writeln!(shell.out, "{}PATHNAME", row(quotas, ["DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE"]))?;
    }
    let items = shell.expand_all(args)?;
    shell.each(items, |shell, item| {
        if with_quotas && item.status.path.scheme() == Some("hdfs") {
            return Err(fault(&item.shown, "mr cannot read the quotas of HDFS"));
        }
        let total = total(shell, &item)?;
        let counts = [total.directories, total.files, total.bytes].map(|count| size(shell, count));
        shell.print(row(["none", "inf", "none", "inf"], counts.each_ref().map(String::as_str)), &item.shown)
    })
}

pub(super) fn df(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let mut rows = vec![["Filesystem", "Size", "Used", "Available", "Use%"].map(String::from)];
    let items = if args.is_empty() { shell.expand_all(&["/".into()]) } else { shell.expand_all(args) }?;
    shell.each(items, |shell, Item { shown, status }| {
        let local = status.path.to_local().ok_or_else(|| fault(&shown, "mr measures only local disks"))?;
        let disk = rustix::fs::statvfs(local).map_err(|error| fault(&shown, error))?;
        let (all, free) = (disk.f_blocks * disk.f_frsize, disk.f_bfree * disk.f_frsize);
        let share = format!("{:.0}%", 100.0 * (all - free) as f64 / all.max(1) as f64);
        rows.push(["file:///".into(), size(shell, all), size(shell, all - free), size(shell, free), share]);
        Ok(())
    })?;
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0));
    for [name, all, used, free, share] in rows.iter().filter(|_| rows.len() > 1) {
        writeln!(shell.out, "{name:<a$}  {all:>b$}  {used:>c$}  {free:>d$}  {share:>e$}")?;
    }
    Ok(())
}

/// What lies at or below a path.
#[derive(Default)]
pub(super) struct Total {
    directories: u64,
    pub(super) files: u64,
    bytes: u64,
    /// The bytes of all replicas.
    stored: u64,
}

pub(super) fn total(shell: &Shell, item: &Item) -> Result<Total> {
    let FileStatus { len, replication, is_dir, .. } = item.status;
    if !is_dir {
        let stored = len.saturating_mul(replication.max(1).into());
        return Ok(Total { directories: 0, files: 1, bytes: len, stored });
    }
    shell.children(item)?.iter().try_fold(Total { directories: 1, ..Total::default() }, |sum, child| {
        let more = total(shell, child)?;
        Ok(Total {
            directories: sum.directories + more.directories,
            files: sum.files + more.files,
            bytes: sum.bytes.saturating_add(more.bytes),
            stored: sum.stored.saturating_add(more.stored),
        })
    })
}

/// With `-h`, such as `2 K` when exact and `2.0 K` when rounded.
pub(super) fn size(shell: &Shell, bytes: u64) -> String {
    if !shell.has("-h") || bytes < 1024 {
        return bytes.to_string();
    }
    let tenths = |power: u32| (u128::from(bytes) * 10 + (1 << (10 * power - 1))) >> (10 * power);
    let power = (1..6).find(|power| tenths(*power) < 10240).unwrap_or(6);
    let unit = char::from(b" KMGTPE"[power as usize]);
    match tenths(power) {
        tenths if bytes.trailing_zeros() >= 10 * power => format!("{} {unit}", tenths / 10),
        tenths => format!("{}.{} {unit}", tenths / 10, tenths % 10),
    }
}
