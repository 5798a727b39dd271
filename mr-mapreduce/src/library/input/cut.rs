//! How input files are cut into splits.

use anyhow::Result;
use mr_io::codec::Codec;
use mr_io::fs::{FileStatus, Path};

use super::listing::{at_least_minimum, old_split_size, split_ranges, split_size};
use crate::task::{FileSplit, JobContext};

pub(crate) fn cut_files(
    files: &[FileStatus],
    job: &JobContext,
    least_size: u64,
    is_splittable: &dyn Fn(&Path) -> bool,
) -> Result<Vec<FileSplit>> {
    let conf = job.conf();
    let total = files.iter().map(|file| file.len).sum();
    let maps_wanted = crate::base::settings::number(conf, "mapreduce.job.maps", 1, 0..=usize::MAX)?;
    let hadoop_size = |file: &FileStatus| match is_splittable(&file.path) {
        false => Ok(file.len),
        true if job.settings().conventions.cuts_by_count => {
            old_split_size(conf, total, maps_wanted, file.block_size)
        }
        true => split_size(conf, file.block_size),
    };
    let mut sizes = files.iter().map(hadoop_size).collect::<Result<Vec<_>>>()?;
    let ranges = |file: &FileStatus, size: u64| split_ranges(file.len, size.max(least_size));
    if let Some(even) = job.splitting().size(total) {
        let even = at_least_minimum(conf, even)?;
        // The offsets of a compressed file's lines depend on where it is cut.
        let may_recut = |path: &Path| is_splittable(path) && Codec::from_extension(path.name()).is_none();
        for (_, size) in
            files.iter().zip(&mut sizes).filter(|(file, _)| file.len > even && may_recut(&file.path))
        {
            *size = even.min(*size);
        }
    }
    let splits = files.iter().zip(sizes).flat_map(|(file, size)| {
        ranges(file, size).map(|(start, length)| FileSplit { path: file.path.clone(), start, length })
    });
    Ok(splits.collect())
}
