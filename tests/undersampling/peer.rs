//! The rows that imbalanced-learn keeps on tie-free data, from `fixtures/scripts/undersampling.py`.

use counterweight::resampling::*;
use ndarray::Array2;
use serde_json::{Value, from_value};

use super::kept;
use crate::common;

struct Case {
    x: Array2<f64>,
    y: Vec<usize>,
    theirs: Value,
}

impl Case {
    fn load(name: &str) -> Self {
        let mut case = common::fixture("undersampling.json")[name].take();
        let rows: Vec<[f64; 3]> = from_value(case["x"].take()).unwrap();
        Self {
            x: rows.into(),
            y: from_value(case["y"].take()).unwrap(),
            theirs: case["kept"].take(),
        }
    }

    fn theirs(&self, name: &str) -> Vec<usize> {
        let rows: Vec<usize> = from_value(self.theirs[name].clone()).unwrap();
        assert!(rows.len() < self.y.len(), "{name} removes nothing");
        rows
    }

    fn check(&self, name: &str, sampler: impl Resampler<f64, usize>) {
        let ours = kept(sampler, &self.x, &self.y).unwrap();
        assert_eq!(ours, self.theirs(name), "{name}");
    }
}

#[test]
fn methods_that_agree_for_any_number_of_classes() {
    for case in ["two_classes", "three_classes"].map(Case::load) {
        let tomek = || TomekLinks::new().clean(Clean::AllButSmallest);
        case.check("tomek", tomek());
        case.check("tomek_all", tomek().clean(Clean::All));
        case.check("tomek_largest", tomek().clean(Clean::Largest));
        case.check("tomek_only_1", tomek().clean(Clean::Only(vec![1])));

        let unanimous = || EditedNeighbors::new().vote(Vote::Unanimous);
        let edited = || unanimous().clean(Clean::AllButSmallest);
        case.check("unanimous_3", edited());
        case.check("unanimous_2_all", edited().neighbors(2).clean(Clean::All));
        case.check("repeated_unanimous_3", edited().editing(Editing::Repeated));

        case.check("near_miss_1", NearMiss::new());
        case.check("near_miss_1_k5", NearMiss::new().neighbors(5));
        case.check("near_miss_2", NearMiss::new().farthest(true));
    }
}

#[test]
fn methods_that_agree_for_two_classes() {
    let case = Case::load("two_classes");
    let edited = EditedNeighbors::new;
    case.check("majority_3", edited());
    case.check("majority_5_all", edited().neighbors(5).clean(Clean::All));
    case.check("repeated_majority_3", edited().editing(Editing::Repeated));
    case.check("near_miss_3_first_stage", NearMiss3::new());
}

#[test]
fn a_vote_for_itself_makes_their_cleaning_rule_remove_less() {
    let case = Case::load("two_classes");
    let ours = kept(NeighborhoodCleaning::new(), &case.x, &case.y).unwrap();
    let theirs = case.theirs("cleaning_rule");
    assert!(ours.len() < theirs.len() && ours.iter().all(|row| theirs.contains(row)));
}

#[test]
fn one_sided_selection_agrees_from_the_same_first_row() {
    let case = Case::load("two_classes");
    let first: usize = from_value(case.theirs["one_sided_first_row"][0].clone()).unwrap();
    let one_row = RandomUnder::new().target(Target::Counts(vec![(0, 1)]));
    let starts_there = |&seed: &u64| {
        one_row
            .indices(&case.y, seed)
            .unwrap()
            .rows()
            .contains(&first)
    };
    let seed = (0..10_000).find(starts_there).unwrap();
    let out = OneSidedSelection::new()
        .resample(&case.x, &case.y, seed)
        .unwrap();
    let ours: Vec<usize> = out.origins().map(|origin| origin.source()).collect();
    assert_eq!(ours, case.theirs("one_sided"));
}
