use mr_mapreduce::prelude::*;

#[derive(Serialize, Deserialize, Default, Clone)]
#[serde(crate = "mr_mapreduce::serde")]
struct CityMonth {
    city: String,
    month: u8,
}
impl Record for CityMonth {}

/// A sum of degrees, and the number of readings in it.
type Total = (f64, u64);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Skipped {
    Malformed,
    UnknownStation,
}
impl CounterEnum for Skipped {}

#[derive(Clone, Default)]
struct ByCity {
    cities: std::collections::HashMap<String, String>,
}

impl Mapper<LongWritable, Text> for ByCity {
    type KeyOut = CityMonth;
    type ValueOut = Total;

    fn setup(&mut self, cx: &mut Context<CityMonth, Total>) -> Result<()> {
        for line in std::fs::read_to_string(cx.cache_file("stations.txt")?)?.lines() {
            let (station, city) = line.split_once(' ').with_context(|| format!("no city in {line:?}"))?;
            self.cities.insert(station.into(), city.into());
        }
        Ok(())
    }

    fn map(&mut self, _offset: &LongWritable, line: &Text, cx: &mut Context<CityMonth, Total>) -> Result<()> {
        match parse(line) {
            Some((station, month, degrees)) => match self.cities.get(station) {
                Some(city) => cx.write(CityMonth { city: city.clone(), month }, (degrees, 1))?,
                None => cx.increment(Skipped::UnknownStation, 1),
            },
            None => cx.increment(Skipped::Malformed, 1),
        }
        Ok(())
    }
}

fn parse(line: &Text) -> Option<(&str, u8, f64)> {
    let mut words = line.to_str().ok()?.split_whitespace();
    let (station, date, degrees) = (words.next()?, words.next()?, words.next()?);
    Some((station, date.split('-').nth(1)?.parse().ok()?, degrees.parse().ok()?))
}

fn add(total: &mut Total, more: &Total) {
    *total = (total.0 + more.0, total.1 + more.1);
}

fn mean(key: &CityMonth, values: &mut Values<CityMonth, Total>, cx: &mut Context<CityMonth, f64>) -> Result<()> {
    let mut total = (0.0, 0);
    while let Some(more) = values.next()? {
        add(&mut total, more);
    }
    cx.write(key, total.0 / total.1 as f64)
}

fn monthly_means(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "monthly means")
        .input(TextInputFormat)
        .mapper(ByCity::default())
        .combiner(fold_fn(add))
        .reducer(reduce_fn(mean))
        .output(TextOutputFormat)
        .build()
}

fn drive(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [input, output] = args else { bail!(Usage::new("give two paths", "weather -files stations.txt IN OUT")) };
    add_input_path(&mut conf, input);
    set_output_path(&mut conf, output);
    let report = Job::from_fn(monthly_means, &conf)?.wait_for_completion(true)?;
    println!("malformed lines: {}", report.counters.value(Skipped::Malformed));
    Ok(())
}

fn main() -> std::process::ExitCode {
    Application::new().job(monthly_means).run(drive)
}

#[test]
fn averages_a_city_over_its_stations() -> Result<()> {
    let mut conf = Configuration::new();
    add_cache_file(&mut conf, "stations.txt");
    let driver = Driver::<_, _, CityMonth, f64>::job(monthly_means(&conf)?)?
        .lines("OSL1 2026-03-01 1\nOSL2 2026-03-02 2\nOSL1 2026-03-03 6\nXYZ9 2026-03-01 0");
    let output = driver.run()?;
    assert_eq!(output.text(), "Oslo\t3\t3.0\n");
    assert_eq!(output.counters().value(Skipped::UnknownStation), 1);
    driver.check_combiner()
}
