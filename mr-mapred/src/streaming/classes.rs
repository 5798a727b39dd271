//! The Java class names that Streaming understands.

use anyhow::{Result, anyhow};
use mr_conf::Configuration;

const ROOT: &str = "org.apache.hadoop.";

/// A name that starts with `org.` is whole already, and one with no package is ours alone.
fn qualified(name: &str) -> String {
    if name.starts_with("org.") || !name.contains('.') { name.into() } else { format!("{ROOT}{name}") }
}

/// A kind of class, with each member's name under `org.apache.hadoop`.
pub(super) trait Class: Copy + 'static {
    const KNOWN: &[(&str, Self)];

    /// Only the last part of a name in Hadoop's packages counts, so the new API's twins serve too.
    fn find(name: &str) -> Option<(String, Self)> {
        let simple = |name: &'_ str| name.rsplit('.').next().unwrap_or_default().to_owned();
        let name = name.trim();
        let wanted = if name.starts_with(ROOT) { simple(name) } else { name.to_owned() };
        let (known, class) =
            Self::KNOWN.iter().find(|(known, _)| simple(known) == wanted || qualified(known) == name)?;
        Some((qualified(known), *class))
    }

    /// Like `find`, with an error that lists the known classes. `origin` is a flag or a setting.
    fn named(name: &str, origin: &str) -> Result<(String, Self)> {
        Self::find(name).ok_or_else(|| {
            let known: String =
                Self::KNOWN.iter().map(|(known, _)| format!("\n  {}", qualified(known))).collect();
            anyhow!("{origin}: cannot load the Java class {name}. These are built in:{known}")
        })
    }

    fn from_conf(conf: &Configuration, key: &str) -> Result<Option<Self>> {
        conf.get_trimmed(key)?.map(|name| Ok(Self::named(&name, key)?.1)).transpose()
    }
}

/// Declares an enum of classes; a member may go by several names.
macro_rules! classes {
    ($kind:ident { $($member:ident = $($name:literal)|+,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum $kind {
            $($member,)+
        }

        impl Class for $kind {
            const KNOWN: &[(&str, Self)] = &[$($(($name, Self::$member),)+)+];
        }
    };
}

classes!(MapperClass {
    Script = "streaming.PipeMapper",
    Identity = "mapred.lib.IdentityMapper",
    Inverse = "mapred.lib.InverseMapper",
    TokenCount = "mapred.lib.TokenCountMapper" | "mapreduce.lib.map.TokenCounterMapper",
    Regex = "mapred.lib.RegexMapper",
    FieldSelection = "mapred.lib.FieldSelectionMapReduce" | "mapreduce.lib.fieldsel.FieldSelectionMapper",
    Aggregate = "mapred.lib.aggregate.ValueAggregatorMapper",
});

classes!(ReducerClass {
    Script = "streaming.PipeReducer" | "streaming.PipeCombiner",
    Identity = "mapred.lib.IdentityReducer",
    LongSum = "mapred.lib.LongSumReducer",
    FieldSelection = "mapred.lib.FieldSelectionMapReduce" | "mapreduce.lib.fieldsel.FieldSelectionReducer",
    Aggregate = "mapred.lib.aggregate.ValueAggregatorReducer",
    AggregateCombiner = "mapred.lib.aggregate.ValueAggregatorCombiner",
});

classes!(InputClass {
    Text = "mapred.TextInputFormat",
    KeyValue = "mapred.KeyValueTextInputFormat",
    NLine = "mapred.lib.NLineInputFormat",
    FixedLength = "mapred.FixedLengthInputFormat",
    SequenceFile = "mapred.SequenceFileInputFormat",
    SequenceFileAsText = "mapred.SequenceFileAsTextInputFormat",
    SequenceFileAsBinary = "mapred.SequenceFileAsBinaryInputFormat",
    CombineText = "mapred.lib.CombineTextInputFormat",
    CombineSequenceFile = "mapred.lib.CombineSequenceFileInputFormat",
    Auto = "streaming.AutoInputFormat",
    Stream = "streaming.StreamInputFormat",
    TableAsText = "org.apache.avro.mapred.AvroAsTextInputFormat" | "ParquetAsTextInputFormat" | "OrcAsTextInputFormat",
});

classes!(ReaderClass {
    Xml = "streaming.StreamXmlRecordReader",
    Lines = "mapred.LineRecordReader" | "mapred.KeyValueLineRecordReader",
});

classes!(OutputClass {
    Text = "mapred.TextOutputFormat",
    MultipleText = "mapred.lib.MultipleTextOutputFormat",
    SequenceFile = "mapred.SequenceFileOutputFormat",
    MultipleSequenceFile = "mapred.lib.MultipleSequenceFileOutputFormat",
    SequenceFileAsBinary = "mapred.SequenceFileAsBinaryOutputFormat",
    MapFile = "mapred.MapFileOutputFormat",
    Null = "mapred.lib.NullOutputFormat",
    Lazy = "mapred.lib.LazyOutputFormat",
    Parquet = "ParquetOutputFormat",
    Avro = "AvroOutputFormat",
});

classes!(PartitionerClass {
    Hash = "mapred.lib.HashPartitioner",
    KeyField = "mapred.lib.KeyFieldBasedPartitioner",
    Binary = "mapred.lib.BinaryPartitioner",
    TotalOrder = "mapred.lib.TotalOrderPartitioner",
});

classes!(ComparatorClass {
    KeyField = "mapred.lib.KeyFieldBasedComparator",
    Natural = "io.Text$Comparator" | "io.BytesWritable$Comparator",
    Numeric = "io.IntWritable$Comparator" | "io.LongWritable$Comparator",
    DecreasingLong = "io.LongWritable$DecreasingComparator",
});

/// Whether `word` has the form `some.package.Class`, which `count.py` and `plot.R` have not.
pub(super) fn looks_like_class(word: &str) -> bool {
    let Some((package, class)) = word.rsplit_once('.') else { return false };
    word.chars().all(|c| c.is_ascii_alphanumeric() || "._$".contains(c))
        && package.starts_with(|c: char| c.is_ascii_lowercase())
        && class.starts_with(|c: char| c.is_ascii_uppercase())
        && class.contains(|c: char| c.is_ascii_lowercase())
}
