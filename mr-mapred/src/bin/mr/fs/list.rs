//! Commands that describe files: `-ls`, `-stat` and `-test`.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use mr_io::fs::{Access, FileStatus};

use super::shell::{Item, Mistake, Shell};
use super::sizes::size;

pub(super) fn ls(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let mut lister = Lister { zone: TimeZone::system(), widths: [3, 0, 0, 10] };
    let items = shell.expand_or_here(args)?;
    shell.each(items, |shell, item| {
        if item.status.is_dir && !shell.has("-d") {
            lister.directory(shell, &item)
        } else {
            lister.rows(shell, &[item])
        }
    })
}

struct Lister {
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
        let rows: Vec<_> = items.iter().map(|item| cells(shell, &item.status)).collect();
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
}

fn cells(shell: &Shell, status: &FileStatus) -> [String; 4] {
    let replication = if status.is_dir { "-".to_owned() } else { status.replication.to_string() };
    [replication, shell.owner_name(status), shell.group_name(status), status.len.to_string()]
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

pub(super) fn stat(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let first = args[0].to_string_lossy();
    let (format, args) = if first.contains('%') { (&*first, &args[1..]) } else { ("%y", args) };
    ensure!(!args.is_empty(), Mistake("Not enough arguments: expected 1 but got 0".into()));
    let items = shell.expand_all(args)?;
    shell.each(items, |shell, item| {
        let (mut line, mut letters) = (OsString::new(), format.chars());
        while let Some(letter) = letters.next() {
            match letter {
                '%' => line.extend(letters.next().map(|letter| fact(shell, &item.status, letter))),
                _ => line.push(letter.to_string()),
            }
        }
        shell.print("", &line)
    })
}

/// What `%` and `letter` stand for in the format of `-stat`.
fn fact(shell: &Shell, status: &FileStatus, letter: char) -> OsString {
    let stamp = |time| Timestamp::try_from(time).unwrap_or_default();
    let time = stamp(if letter.eq_ignore_ascii_case(&'x') { status.accessed } else { status.modified });
    OsString::from(match letter {
        'n' => return status.path.name().to_owned(),
        'a' => format!("{:o}", status.permissions),
        'A' => mode(status)[1..].to_owned(),
        'b' => status.len.to_string(),
        'F' => if status.is_dir { "directory" } else { "regular file" }.to_owned(),
        'g' => shell.group_name(status),
        'o' => status.block_size.to_string(),
        'r' => status.replication.to_string(),
        'u' => shell.owner_name(status),
        'x' | 'y' => time.strftime("%Y-%m-%d %H:%M:%S").to_string(),
        'X' | 'Y' => time.as_millisecond().to_string(),
        _ => letter.to_string(),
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
