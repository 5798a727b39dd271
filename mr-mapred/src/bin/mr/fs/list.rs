//! Commands that describe files: `-ls`, `-du` and `-test`.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::time::SystemTime;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use mr_io::fs::{Access, FileStatus, Owner};
use uzers::{Groups, Users, UsersCache};

use super::shell::{Item, Shell};

pub(super) fn ls(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let mut lister = Lister { names: UsersCache::new(), zone: TimeZone::system(), widths: [3, 0, 0, 10] };
    let items = expand_or_here(shell, args)?;
    shell.each(items, |shell, item| {
        if item.status.is_dir && !shell.has("-d") {
            lister.directory(shell, &item)
        } else {
            lister.rows(shell, &[item])
        }
    })
}

fn expand_or_here(shell: &mut Shell, args: &[OsString]) -> Result<Vec<Item>> {
    if args.is_empty() { shell.expand_all(&[".".into()]) } else { shell.expand_all(args) }
}

struct Lister {
    names: UsersCache,
    zone: TimeZone,
    /// Of the replication, owner, group and size columns. They only ever grow.
    widths: [usize; 4],
}

impl Lister {
    fn directory(&mut self, shell: &mut Shell, directory: &Item) -> Result<()> {
        let mut items = shell.children(directory)?;
        let reversed = shell.has("-r");
        // Reversing both before and after the sort leaves ties in name order.
        if reversed && (shell.has("-t") || shell.has("-S")) {
            items.reverse();
        }
        if shell.has("-t") {
            items.sort_by_key(|item| Reverse(time(shell, &item.status)));
        } else if shell.has("-S") {
            items.sort_by_key(|item| Reverse(item.status.len));
        }
        if reversed {
            items.reverse();
        }
        if !items.is_empty() && !shell.has("-R") && !shell.has("-C") {
            writeln!(shell.out, "Found {} items", items.len())?;
        }
        self.rows(shell, &items)
    }

    fn rows(&mut self, shell: &mut Shell, items: &[Item]) -> Result<()> {
        let rows: Vec<_> = items.iter().map(|item| self.cells(&item.status)).collect();
        for (width, cell) in (0..4).cycle().zip(rows.iter().flatten()) {
            self.widths[width] = self.widths[width].max(cell.chars().count());
        }
        shell.each(items.iter().zip(rows), |shell, (item, [replication, owner, group, _])| {
            let Item { shown, status } = item;
            let [a, b, c, d] = self.widths;
            let start = if shell.has("-C") {
                String::new()
            } else {
                let time = Timestamp::try_from(time(shell, status)).unwrap_or_default();
                let time = time.to_zoned(self.zone.clone()).strftime("%Y-%m-%d %H:%M");
                let (mode, size) = (mode(status), size(shell, status.len));
                format!("{mode} {replication:>a$} {owner:<b$} {group:<c$} {size:>d$} {time} ")
            };
            if shell.has("-q") {
                shell.print(start, shown.to_string_lossy().replace(char::is_control, "?").as_ref())?;
            } else {
                shell.print(start, shown)?;
            }
            if status.is_dir && shell.has("-R") && !shell.has("-d") {
                self.directory(shell, item)?;
            }
            Ok(())
        })
    }

    fn cells(&self, status: &FileStatus) -> [String; 4] {
        let name = |owner: &Owner, look_up: &dyn Fn(u32) -> Option<OsString>| match owner {
            Owner::Name(name) => name.clone(),
            Owner::Id(id) => look_up(*id).map_or(id.to_string(), |name| name.display().to_string()),
        };
        [
            if status.is_dir { "-".to_owned() } else { status.replication.to_string() },
            name(&status.owner, &|id| Some(self.names.get_user_by_uid(id)?.name().into())),
            name(&status.group, &|id| Some(self.names.get_group_by_gid(id)?.name().into())),
            status.len.to_string(),
        ]
    }
}

fn time(shell: &Shell, status: &FileStatus) -> SystemTime {
    if shell.has("-u") { status.accessed } else { status.modified }
}

/// Such as `drwxr-xr-x`.
fn mode(status: &FileStatus) -> String {
    let mut mode = String::from(if status.is_dir { "d" } else { "-" });
    for (at, letter) in "rwxrwxrwx".chars().enumerate() {
        let sticky = at == 8 && status.permissions & 0o1000 != 0;
        mode.push(match (status.permissions & (0o400 >> at) != 0, sticky) {
            (true, false) => letter,
            (false, false) => '-',
            (true, true) => 't',
            (false, true) => 'T',
        });
    }
    mode
}

/// With `-h`, such as `2 K` when exact and `2.0 K` when rounded.
fn size(shell: &Shell, bytes: u64) -> String {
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

pub(super) fn du(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let mut rows = Vec::new();
    let items = expand_or_here(shell, args)?;
    shell.each(items, |shell, item| {
        let parts = if item.status.is_dir && !shell.has("-s") { shell.children(&item)? } else { vec![item] };
        shell.each(parts, |shell, part| {
            let sizes = usage(shell, &part)?.map(|bytes| size(shell, bytes));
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

/// The bytes in all files at or below `item`, without and with their replicas.
fn usage(shell: &Shell, item: &Item) -> Result<[u64; 2]> {
    let FileStatus { len, replication, is_dir, .. } = item.status;
    if !is_dir {
        return Ok([len, len.saturating_mul(replication.max(1).into())]);
    }
    shell.children(item)?.iter().try_fold([0u64; 2], |total, child| {
        let more = usage(shell, child)?;
        Ok([0, 1].map(|at| total[at].saturating_add(more[at])))
    })
}

pub(super) fn test(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let items = shell.expand(&args[0])?;
    shell.failures += usize::from(items.is_empty());
    for Item { status, .. } in items {
        let may = |access| match shell.fs.check_access(&status.path, access) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(false),
            result => result.map(|()| true),
        };
        let holds = shell.has("-e")
            || shell.has("-d") && status.is_dir
            || shell.has("-f") && !status.is_dir
            || shell.has("-s") && status.len > 0
            || shell.has("-z") && status.len == 0
            || shell.has("-r") && may(Access::Read)?
            || shell.has("-w") && may(Access::Write)?;
        shell.failures += usize::from(!holds);
    }
    Ok(())
}
