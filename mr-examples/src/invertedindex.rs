//! Lists, for each word, the files that have it and how often: `word<TAB>a.txt:2,b.txt:1`.
//!
//! The key is a struct of word and file. The combiner counts by both, and the reducer groups by the word.

use std::collections::HashSet;
use std::fmt::Write;

use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Posting {
    word: Text,
    file: Text,
}

impl Record for Posting {
    fn partition_hash(&self) -> i32 {
        self.word.hash_code()
    }
}

#[derive(Clone, Default)]
struct FindWords(Posting);

impl Mapper<LongWritable, Text> for FindWords {
    type KeyOut = Posting;
    type ValueOut = LongWritable;

    fn setup(&mut self, cx: &mut Context<Posting, LongWritable>) -> Result<()> {
        self.0.file.set(cx.input_file()?.name().as_encoded_bytes());
        Ok(())
    }

    fn map(
        &mut self,
        _offset: &LongWritable,
        line: &Text,
        cx: &mut Context<Posting, LongWritable>,
    ) -> Result<()> {
        line.words().try_for_each(|word| {
            self.0.word.set(word);
            cx.write(&self.0, 1)
        })
    }
}

#[derive(Clone, Default)]
struct ListFiles {
    file: Text,
    list: Text,
}

impl Reducer<Posting, LongWritable> for ListFiles {
    type KeyOut = Text;
    type ValueOut = Text;

    fn reduce(
        &mut self,
        first: &Posting,
        counts: &mut Values<Posting, LongWritable>,
        cx: &mut Context<Text, Text>,
    ) -> Result<()> {
        let Self { file, list } = self;
        file.set(&first.file);
        list.set(&first.file);
        let mut total = 0;
        while let Some((posting, count)) = counts.next_with_key()? {
            if posting.file != *file {
                write!(list, ":{},", std::mem::take(&mut total))?;
                file.set(&posting.file);
                list.append(&posting.file);
            }
            total += count.0;
        }
        write!(list, ":{total}")?;
        cx.write(&first.word, &*list)
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "inverted index")
        .input(TextInputFormat)
        .mapper(FindWords::default())
        .combiner(Sum)
        .group_by(|a, b| a.word.cmp(&b.word))
        .reducer(ListFiles::default())
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "invertedindex")?;
    let files = list_input_files(&conf, file_systems(&conf)?.as_ref(), &|_| true)?;
    let mut names = HashSet::new();
    if let Some(twin) = files.iter().find(|file| !names.insert(file.path.name())) {
        bail!("the index knows files by name, and another has the name of {}", twin.path);
    }
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
