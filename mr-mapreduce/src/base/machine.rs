//! What the operating system lets this process use.

use std::path::{Path, PathBuf};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Enough for the pipes of a mapper and a combiner that are scripts, and the task's own files.
const FILES_PER_SLOT: u64 = 16;
const FILES_BESIDES_SLOTS: u64 = 32;
/// A slot's threads reserve their stacks whole, and a limit on addresses counts that.
const ADDRESSES_PER_SLOT: u64 = 64 << 20;

/// The default of `mr.memory`.
pub(crate) fn default_memory() -> u64 {
    let read = |path: &Path| std::fs::read_to_string(path).ok();
    let resident = cgroup_limit(read).unwrap_or(u64::MAX).min(physical_memory());
    // Buffers reserve more addresses than they fill.
    (resident / 3).min(address_limit() / 6)
}

/// As many of `wanted` slots as the process's limits have room for. It raises a soft limit on open files.
pub(crate) fn slots_that_fit(wanted: usize) -> usize {
    let needed = FILES_BESIDES_SLOTS + wanted as u64 * FILES_PER_SLOT;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < needed) {
        let current = Some(needed.min(maximum.unwrap_or(needed)));
        if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current, maximum }) {
            log::debug!("cannot raise the limit on open files: {error}");
        }
    }
    let files = getrlimit(Resource::Nofile).current.unwrap_or(needed);
    let by_files = files.saturating_sub(FILES_BESIDES_SLOTS) / FILES_PER_SLOT;
    let slots = by_files.min(address_limit() / ADDRESSES_PER_SLOT).clamp(1, wanted as u64) as usize;
    if slots < wanted {
        log::warn!("the limits on open files and addresses have room for {slots} of {wanted} slots");
    }
    slots
}

/// `ulimit -v` or `ulimit -d`.
fn address_limit() -> u64 {
    [Resource::As, Resource::Data]
        .into_iter()
        .filter_map(|kind| getrlimit(kind).current)
        .min()
        .unwrap_or(u64::MAX)
}

/// The GNU allocator reserves 64 MB for each thread, which would use up `ulimit -v` with nothing stored.
pub(crate) fn fit_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Some(limit) = getrlimit(Resource::As).current {
        let arenas = (limit >> 29).clamp(1, 1024) as i32;
        // SAFETY: the call takes two integers, and the allocator's own lock.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas) };
    }
}

fn physical_memory() -> u64 {
    // SAFETY: the call takes an integer and touches no memory of ours.
    let [pages, size] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    (pages as u64).saturating_mul(size as u64)
}

/// The lowest limit of our cgroup and those above it, in either version of cgroups.
fn cgroup_limit(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let mut files: Vec<PathBuf> = Vec::new();
    for line in read("/proc/self/cgroup".as_ref())?.lines() {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, names): (_, &[_]) = match controllers {
            "" => ("/sys/fs/cgroup", &["memory.max", "memory.high"]),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("/sys/fs/cgroup/memory", &["memory.limit_in_bytes"])
            }
            _ => continue,
        };
        // A container may see its own group as the root, which is the last of the ancestors.
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            files.extend(names.iter().map(|name| Path::new(mount).join(group).join(name)));
        }
    }
    files.iter().filter_map(|file| read(file)?.trim().parse().ok()).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(groups: &str, files: &[(&str, &str)]) -> Option<u64> {
        cgroup_limit(|path| match path.strip_prefix("/sys/fs/cgroup") {
            Ok(path) => files.iter().find(|file| path == file.0).map(|file| format!("{}\n", file.1)),
            Err(_) => Some(groups.into()),
        })
    }

    #[test]
    fn the_tightest_enclosing_cgroup_counts() {
        let slurm = [("job/step/memory.max", "max"), ("job/memory.max", "500"), ("other/memory.max", "1")];
        assert_eq!(limit("0::/job/step\n", &slurm), Some(500));
        assert_eq!(limit("0::/unit\n", &[("unit/memory.high", "300"), ("memory.max", "400")]), Some(300));
        assert_eq!(limit("0::/\n", &slurm), None);
        let version_1 = "5:cpu:/other\n4:memory:/docker/id\n0::/\n";
        assert_eq!(limit(version_1, &[("memory/memory.limit_in_bytes", "700")]), Some(700));
        assert_eq!(limit(version_1, &[("memory/docker/id/memory.limit_in_bytes", "600")]), Some(600));
    }
}
