//! Joins CSV files of customers and of orders, in any order and of any size: a reduce-side join.
//!
//! A secondary sort puts each customer before the customer's orders, so the reducer holds one row.

use mr_mapreduce::prelude::*;

const UNMATCHED: (&str, &str) = ("Join", "Orders of unknown customers");

#[derive(Default, Deserialize)]
struct Customer {
    id: u64,
    name: String,
}

#[derive(Default, Deserialize)]
struct Order {
    id: u64,
    customer: u64,
    amount: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Joined {
    customer: u64,
    name: String,
    order: u64,
    amount: f64,
}

impl Record for Joined {}

/// `None` sorts first, and stands for the customer's own row.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Key {
    customer: u64,
    order: Option<u64>,
}

impl Record for Key {
    fn partition_hash(&self) -> i32 {
        self.customer.hash_code()
    }
}

#[derive(Clone, Serialize, Deserialize)]
enum Detail {
    Name(String),
    Amount(f64),
}

impl Default for Detail {
    fn default() -> Self {
        Self::Amount(0.0)
    }
}

impl Record for Detail {}

fn customer(_: &NullWritable, customer: &Customer, cx: &mut Context<Key, Detail>) -> Result<()> {
    cx.write(Key { customer: customer.id, order: None }, Detail::Name(customer.name.clone()))
}

fn order(_: &NullWritable, order: &Order, cx: &mut Context<Key, Detail>) -> Result<()> {
    cx.write(Key { customer: order.customer, order: Some(order.id) }, Detail::Amount(order.amount))
}

#[derive(Clone, Default)]
struct AddNames(Joined);

impl Reducer<Key, Detail> for AddNames {
    type KeyOut = NullWritable;
    type ValueOut = Joined;

    fn reduce(
        &mut self,
        first: &Key,
        details: &mut Values<Key, Detail>,
        cx: &mut Context<NullWritable, Joined>,
    ) -> Result<()> {
        let (row, mut is_known) = (&mut self.0, false);
        row.customer = first.customer;
        while let Some((key, detail)) = details.next_with_key()? {
            match (detail, key.order) {
                (Detail::Name(_), _) if is_known => {
                    bail!(permanent(format!("two customers have the id {}", key.customer)))
                }
                (Detail::Name(name), _) => {
                    row.name.clone_from(name);
                    is_known = true;
                }
                (&Detail::Amount(amount), Some(order)) if is_known => {
                    (row.order, row.amount) = (order, amount);
                    cx.write((), &*row)?;
                }
                (Detail::Amount(_), _) => cx.increment(UNMATCHED, 1),
            }
        }
        Ok(())
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let [customers, orders] = &input_paths(conf)?[..] else { bail!("the job needs two inputs") };
    let inputs = MultipleInputs::new().add(customers, CsvInputFormat::new(), map_fn(customer)).add(
        orders,
        CsvInputFormat::new(),
        map_fn(order),
    );
    Job::builder(conf, "reduce-side join")
        .inputs(inputs)
        .group_by(|a, b| a.customer.cmp(&b.customer))
        .reducer(AddNames::default())
        .output(CsvOutputFormat::new())
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [customers, orders, output] = args else {
        bail!(Usage::new("give two inputs and an output", "reducejoin CUSTOMERS ORDERS OUT"));
    };
    set_input_path(&mut conf, customers);
    add_input_path(&mut conf, orders);
    set_output_path(&mut conf, output);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
