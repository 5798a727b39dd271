//! Schemas as Hive and Spark spell them: `name string, price decimal(10,2), tags array<string>`.

use std::iter::Peekable;
use std::sync::Arc;
use std::vec::IntoIter;

use anyhow::{Context as _, Result, bail, ensure};
use arrow_schema::{DataType, Field, Fields, TimeUnit};

pub(crate) const MAX_DEPTH: usize = 32;

pub(crate) fn parse_columns(text: &str) -> Result<Fields> {
    let mut tokens = Tokens::new(text)?;
    let fields = tokens.fields(0)?;
    tokens.expect("")?;
    Ok(fields)
}

pub(crate) fn parse_type(text: &str) -> Result<DataType> {
    Tokens::new(text)?.data_type(0)
}

/// The inner names are those that Parquet's specification gives.
pub(crate) fn list_of(item: Field) -> DataType {
    DataType::List(Arc::new(item.with_name("element")))
}

pub(crate) fn map_of(key: DataType, value: Field) -> DataType {
    let parts = vec![Field::new("key", key, false), value.with_name("value")];
    DataType::Map(Arc::new(Field::new_struct("key_value", parts, false)), false)
}

struct Tokens<'a>(Peekable<IntoIter<&'a str>>);

impl<'a> Tokens<'a> {
    fn new(text: &'a str) -> Result<Self> {
        let tokens: Vec<_> =
            regex::Regex::new(r"`[^`]+`|\w+|\S")?.find_iter(text).map(|found| found.as_str()).collect();
        Ok(Self(tokens.into_iter().peekable()))
    }

    fn next(&mut self) -> &'a str {
        self.0.next().unwrap_or_default()
    }

    fn eat(&mut self, word: &str) -> bool {
        self.0.next_if(|token| token.eq_ignore_ascii_case(word)).is_some()
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        let show = |token: &str| if token.is_empty() { "the end".into() } else { format!("`{token}`") };
        let found = self.next();
        ensure!(found.eq_ignore_ascii_case(word), "found {} where {} belongs", show(found), show(word));
        Ok(())
    }

    fn fields(&mut self, depth: usize) -> Result<Fields> {
        let mut fields: Vec<Field> = Vec::new();
        while fields.is_empty() || self.eat(",") {
            let name = self.next().trim_matches('`');
            ensure!(fields.iter().all(|field| field.name() != name), "two columns are named {name}");
            self.eat(":");
            let data_type = self.data_type(depth).with_context(|| format!("column {name}"))?;
            let is_required = self.eat("not");
            if is_required {
                self.expect("null")?;
            }
            fields.push(Field::new(name, data_type, !is_required));
        }
        Ok(fields.into())
    }

    fn data_type(&mut self, depth: usize) -> Result<DataType> {
        ensure!(depth < MAX_DEPTH, "types nest more than {MAX_DEPTH} deep");
        let name = self.next().to_lowercase();
        Ok(match &*name {
            "boolean" => DataType::Boolean,
            "tinyint" => DataType::Int8,
            "smallint" => DataType::Int16,
            "int" | "integer" => DataType::Int32,
            "bigint" | "long" => DataType::Int64,
            "float" => DataType::Float32,
            "double" => DataType::Float64,
            "string" => DataType::Utf8,
            "binary" => DataType::Binary,
            "date" => DataType::Date32,
            "timestamp" => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            "timestamp_ntz" => DataType::Timestamp(TimeUnit::Microsecond, None),
            "decimal" => {
                self.expect("(")?;
                let (digits, scale) = (self.next(), if self.eat(",") { self.next() } else { "0" });
                self.expect(")")?;
                match (digits.parse(), scale.parse::<u8>()) {
                    (Ok(digits @ 1..=38), Ok(scale)) if scale <= digits => {
                        DataType::Decimal128(digits, scale as i8)
                    }
                    _ => bail!("a decimal has 1 to 38 digits, its scale included"),
                }
            }
            "array" | "map" | "struct" => {
                self.expect("<")?;
                let nested = match &*name {
                    "struct" => DataType::Struct(self.fields(depth + 1)?),
                    "array" => list_of(Field::new("", self.data_type(depth + 1)?, true)),
                    _ => {
                        let key = self.data_type(depth + 1)?;
                        self.expect(",")?;
                        map_of(key, Field::new("", self.data_type(depth + 1)?, true))
                    }
                };
                self.expect(">")?;
                nested
            }
            _ => bail!(
                "`{name}` is no type. These are: boolean, tinyint, smallint, int, bigint, float, double, string, \
                 binary, date, timestamp, timestamp_ntz, decimal(P,S), array<T>, map<K,V>, struct<NAME:T,...>"
            ),
        })
    }
}
