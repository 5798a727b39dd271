//! Random material, and the values that this and `xtask/java/Sample.java` build from it.

use mr_io::{
    AnyWritable, BytesWritable, DoubleWritable, IntWritable, MapWritable, Record, ShortWritable,
    SortedMapWritable, Text, VLongWritable,
};
use serde::{Deserialize, Serialize};

const EDGES: [i64; 9] = [0, -1, -112, -113, 127, 128, i32::MIN as i64, i64::MIN, i64::MAX];
const CHARACTERS: &str = "abcXYZ019 \t\r\n\0<>&\"']éß日本\u{ffee}𐀀😀";
/// Enough for three of bzip2's largest blocks.
const LINES_LEN: usize = 2_000_000;

pub(super) struct Sample {
    pub(super) number: i64,
    pub(super) text: String,
}

/// A thousand samples, and a text file's worth of lines.
pub(super) fn generate(seed: u64) -> (Vec<Sample>, String) {
    let mut random = fastrand::Rng::with_seed(seed);
    let characters: Vec<char> = CHARACTERS.chars().collect();
    let sample = |n: usize| {
        let number = EDGES.get(n).copied().unwrap_or_else(|| random.i64(..) >> random.u8(..48));
        // The first sample is repeated into a long text, and the second is empty.
        let len = [20, 0].get(n).copied().unwrap_or_else(|| random.usize(1..80));
        Sample { number, text: (0..len).filter_map(|_| random.choice(&characters)).collect() }
    };
    let samples = (0..1000).map(sample).collect();
    let mut lines = String::new();
    while lines.len() < LINES_LEN {
        lines += &format!("{} {}\n", random.u64(..), "né".repeat(random.usize(..20)));
    }
    (samples, lines)
}

impl Sample {
    /// The form in which Java receives it.
    pub(super) fn line(&self) -> String {
        format!("{} {}\n", self.number, hex::encode(&self.text))
    }

    pub(super) fn text(&self) -> Text {
        Text::from(self.text.as_str())
    }

    pub(super) fn bytes(&self) -> BytesWritable {
        BytesWritable::from(self.text.as_bytes())
    }

    pub(super) fn double(&self) -> DoubleWritable {
        DoubleWritable(self.number as f64 / 7.0)
    }

    pub(super) fn code_points(&self) -> Vec<IntWritable> {
        self.text.chars().map(|character| IntWritable(character as i32)).collect()
    }

    pub(super) fn map(&self) -> MapWritable {
        let mut map = MapWritable::new();
        map.insert(self.text(), self.double());
        map.insert(IntWritable(self.number as i32), ShortWritable(self.number as i16));
        map.insert(self.bytes(), AnyWritable::from(self.sorted_map()));
        map
    }

    pub(super) fn sorted_map(&self) -> SortedMapWritable {
        let mut map = SortedMapWritable::new();
        for point in self.code_points() {
            map.insert(point, VLongWritable(self.number));
        }
        map
    }

    pub(super) fn visit(&self) -> Visit {
        Visit {
            page: self.text.clone(),
            time: self.number,
            weight: self.double().0,
            returning: self.number < 0,
            source: [Source::Direct, Source::Search, Source::Link][self.number.rem_euclid(3) as usize],
            status: (self.number % 2 == 0).then_some(self.number as i16),
            clicks: self.text.chars().map(|character| character as i32).collect(),
        }
    }
}

/// The twin of `xtask/java/Visit.java`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Visit {
    page: String,
    time: i64,
    weight: f64,
    returning: bool,
    source: Source,
    status: Option<i16>,
    clicks: Vec<i32>,
}

impl Record for Visit {}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Source {
    #[default]
    Direct,
    Search,
    Link,
}
