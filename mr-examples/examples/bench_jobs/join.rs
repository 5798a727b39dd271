//! A reduce-side join of `user, name` lines with `user, day, amount` lines.

use mr_mapreduce::prelude::*;

/// The user, and whether the record is an event: a user's name sorts before their events.
type Key = (Text, bool);

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let mut key = Key::default();
    let tag = move |user: &Text, rest: &Text, cx: &mut Context<Key, Text>| {
        key.0.set(user);
        key.1 = rest.contains(&b'\t');
        cx.write(&key, rest)
    };
    let mut row = Vec::new();
    let join =
        move |(user, is_event): &Key, records: &mut Values<Key, Text>, cx: &mut Context<Text, Text>| {
            let (false, Some(name)) = (is_event, records.next()?) else { return Ok(()) };
            row.clear();
            row.extend_from_slice(name);
            row.push(b'\t');
            let start = row.len();
            while let Some(event) = records.next()? {
                row.truncate(start);
                row.extend_from_slice(event);
                cx.write(user, &row)?;
            }
            Ok(())
        };
    Job::builder(conf, "join")
        .input(KeyValueTextInputFormat)
        .mapper(map_fn(tag))
        .partitioner(|key: &Key, _: &Text, partitions: usize| hash_partition(&key.0, partitions))
        .group_by(|a, b| a.0.cmp(&b.0))
        .reducer(reduce_fn(join))
        .output(TextOutputFormat)
        .build()
}
