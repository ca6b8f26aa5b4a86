//! The samplers that return row numbers.

use counterweight::prevalence::ClassCounts;
use counterweight::resampling::*;

use super::{Pins, table, words};

#[test]
fn random() {
    let (y, mut pins) = (table::labels(), Pins::new("indices"));
    let over = RandomOver::new().target(Target::Ratio(0.7));
    pins.add("over", &words(over.indices(&y, 1).unwrap().rows()));
    for replacement in [false, true] {
        let under = RandomUnder::new().replacement(replacement);
        let rows = words(under.indices(&y, 2).unwrap().rows());
        pins.add(&format!("under, replacement {replacement}"), &rows);
    }
    pins.check();
}

#[test]
fn bags() {
    let (y, mut pins) = (table::labels(), Pins::new("bags"));
    for bootstrap in [false, true] {
        let bags = BalancedBags::new().bags(3).bootstrap(bootstrap);
        let bags = bags.draw(&y, 3).unwrap();
        let mut all: Vec<u64> = bags.iter().flat_map(|bag| words(bag.rows())).collect();
        all.extend(words(&bags.out_of_bag(2).unwrap()));
        pins.add(&format!("bootstrap {bootstrap}"), &all);
    }
    pins.check();
}

#[test]
fn streams() {
    let (y, mut pins) = (table::labels(), Pins::new("streams"));
    let mix = ClassCounts::from_labels(&[0, 0, 1, 1, 1, 1, 2]).unwrap();
    let samplers = [
        ("balanced", BalancedSampler::new(&y)),
        (
            "mix",
            BalancedSampler::with_prevalence(&y, &mix.prevalence()),
        ),
    ];
    let epoch = |batches: BalancedBatches| -> Vec<u64> {
        batches.take(150).flat_map(|rows| words(&rows)).collect()
    };
    for (name, sampler) in samplers {
        let sampler = sampler.unwrap();
        let rows: Vec<usize> = sampler.rows(4).take(9000).collect();
        pins.add(&format!("{name} rows"), &words(&rows));
        let batches = epoch(sampler.batches(64, 5).unwrap());
        pins.add(&format!("{name} batches"), &batches);
        let batches = epoch(sampler.stratified_batches(50, 6).unwrap());
        pins.add(&format!("{name} stratified batches"), &batches);
    }
    pins.check();
}
