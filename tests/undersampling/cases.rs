//! Inputs that trip other libraries, and what each refusal says.

use counterweight::Error;
use counterweight::resampling::*;

use super::{column, kept, runs};
use crate::common;

#[test]
fn duplicates_across_classes_form_a_link() {
    let x = column(&[5.0, 5.0, 100.0, 101.0, 102.0, -100.0, -101.0]);
    for (y, left) in [([0, 1, 0, 0, 0, 1, 1], 1), ([1, 0, 0, 0, 0, 1, 1], 0)] {
        assert_eq!(
            kept(TomekLinks::new(), &x, &y).unwrap(),
            [left, 2, 3, 4, 5, 6]
        );
        let both = TomekLinks::new().clean(Clean::All);
        assert_eq!(kept(both, &x, &y).unwrap(), [2, 3, 4, 5, 6]);
    }
}

#[test]
fn a_cleaner_never_deletes_a_class() {
    let x = column(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 2.4, 20.0, 21.0]);
    let y = runs(&[6, 3]);
    let out = EditedNeighbors::new().resample(&x, &y, 0).unwrap();
    assert_eq!(out.x(), x);
    assert!(out.correction_is_exact());

    let error = kept(EditedNeighbors::new().vote(Vote::Unanimous), &x, &y).unwrap_err();
    assert!(matches!(error, Error::ClassEmptied { class, .. } if class == "0"));
}

#[test]
fn a_tied_vote_keeps_the_row_whatever_the_classes_are_called() {
    // Rows 1 and 2 each have one friend and one rival as their two nearest.
    let x = column(&[0.0, 1.0, 2.0, 3.0, 20.0, 21.0, 22.0, 40.0, 41.0, 42.0]);
    for [a, b] in [["a", "b"], ["b", "a"]] {
        let y = [a, a, b, b, a, a, a, b, b, b];
        let left = kept(EditedNeighbors::new().neighbors(2), &x, &y).unwrap();
        assert_eq!(left.len(), 10);
    }
}

#[test]
fn every_class_of_the_smallest_size_is_protected() {
    let x = column(&[0.0, 0.1, 10.0, 10.1, 20.0, 30.0, 40.0, 40.1]);
    let y = [0, 1, 0, 2, 0, 0, 1, 2];
    assert_eq!(kept(TomekLinks::new(), &x, &y).unwrap(), [1, 3, 4, 5, 6, 7]);
}

#[test]
fn classes_of_one_size_are_all_cleaned() {
    let x = column(&[0.0, 5.0, 5.1, 9.0]);
    assert_eq!(kept(TomekLinks::new(), &x, &[0, 0, 1, 1]).unwrap(), [0, 3]);
}

#[test]
fn masses_of_identical_rows() {
    let (x, y) = (column(&[1.0; 3000]), runs(&[2900, 100]));
    assert_eq!(kept(TomekLinks::new(), &x, &y).unwrap().len(), 3000);
    assert_eq!(kept(EditedNeighbors::new(), &x, &y).unwrap().len(), 3000);
    // The rare rows, and just enough common ones to outvote them.
    assert_eq!(kept(CondensedNeighbors::new(), &x, &y).unwrap().len(), 201);
    let earliest: Vec<usize> = (0..100).chain(2900..3000).collect();
    assert_eq!(
        kept(NearMiss::new().farthest(true), &x, &y).unwrap(),
        earliest
    );
}

#[test]
fn refusals_name_their_cause() {
    let (x, y) = (common::gaussian(12, 2, 1), runs(&[10, 2]));
    let says = |sampler: &dyn Resampler<f64, usize>, start: &str| {
        let message = sampler.resample(&x, &y, 0).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    };
    says(
        &TomekLinks::new().clean(Clean::Only(vec![2])),
        "`clean` names class 2, which",
    );
    says(&EditedNeighbors::new().neighbors(0), "`neighbors` is 0:");
    says(&EditedNeighbors::new().neighbors(12), "`neighbors` is 12:");
    says(
        &NeighborhoodCleaning::new().neighbors(12),
        "`neighbors` is 12:",
    );
    says(
        &NeighborhoodCleaning::new().min_size_ratio(-1.0),
        "`min_size_ratio` is -1.0:",
    );
    says(
        &CondensedNeighbors::new().initial_rows(0),
        "`initial_rows` is 0:",
    );
    says(
        &OneSidedSelection::new().initial_rows(11),
        "class 0 has 10 rows, too few for `initial_rows` = 11",
    );
    says(
        &NearMiss::new(),
        "class 1 has 2 rows, too few for `neighbors` = 3",
    );
    says(
        &NearMiss3::new().neighbors(11),
        "class 0 has 10 rows, too few for `neighbors` = 11",
    );
    says(
        &NearMiss3::new().clean(Clean::All),
        "`clean` is every class:",
    );
    says(
        &ClusterCentroids::new().max_iterations(0),
        "`max_iterations` is 0:",
    );
    says(
        &KMeansSmote::new(),
        "class 1 has 2 rows, too few for `neighbors` = 5",
    );
    says(&KMeansSmote::new().clusters(0), "`clusters` is 0:");
    says(&KMeansSmote::new().min_share(1.5), "`min_share` is 1.5:");
    says(
        &KMeansSmote::new().density_exponent(f64::NAN),
        "`density_exponent` is NaN:",
    );

    let one_class = TomekLinks::new().resample(&x, &[0; 12], 0);
    assert!(matches!(one_class, Err(Error::ClassCount { found: 1, .. })));
}

#[test]
fn a_hundred_thousand_classes() {
    // Each class has two rows side by side. Class 0 has a third, in a link with class 1.
    let position = |row: usize| (10 * (row / 2) + row % 2) as f64;
    let values: Vec<f64> = (0..200_000).map(position).chain([9.9]).collect();
    let y: Vec<usize> = (0..200_000).map(|row| row / 2).chain([0]).collect();
    let x = column(&values);
    let expected: Vec<usize> = (0..200_000).collect();
    assert!(kept(TomekLinks::new(), &x, &y).unwrap() == expected);
    assert!(kept(EditedNeighbors::new().neighbors(1), &x, &y).unwrap() == expected);
    assert_eq!(kept(NearMiss::new(), &x, &y).unwrap().len(), 200_000);
}

#[test]
fn classes_below_the_mean_size_stay_whole() {
    let (x, y) = (common::gaussian(700, 2, 1), runs(&[500, 120, 60, 20]));
    let cleaners: [&dyn Resampler<f64, usize>; 6] = [
        &TomekLinks::new(),
        &EditedNeighbors::new(),
        &NeighborhoodCleaning::new(),
        &CondensedNeighbors::new(),
        &OneSidedSelection::new(),
        &NearMiss3::new(),
    ];
    for cleaner in cleaners {
        let out = cleaner.resample(&x, &y, 0).unwrap();
        let counts = out.counts_after().counts();
        assert!(counts[0] < 500, "{cleaner:?}");
        assert_eq!(counts[1..], [120, 60, 20], "{cleaner:?}");
    }
}

#[test]
fn sizes_past_their_limits_are_refused() {
    let (x, y) = (common::gaussian(30_000, 1, 1), runs(&[18_000, 12_000]));
    let (k, count) = (10_001, 1_000_001);
    let samplers: [(&dyn Resampler<f64, usize>, usize); 11] = [
        (&Smote::new().neighbors(k), k),
        (&Adasyn::new().neighbors(k), k),
        (&BorderlineSmote::new().border_neighbors(k), k),
        (&SmoteNc::new(&[]).neighbors(k), k),
        (&EditedNeighbors::new().neighbors(k), k),
        (&NeighborhoodCleaning::new().neighbors(k), k),
        (&NearMiss::new().neighbors(k), k),
        (&NearMiss3::new().neighbors(k), k),
        (&KMeansSmote::new().clusters(count), count),
        (&KMeansSmote::new().max_iterations(count), count),
        (&ClusterCentroids::new().max_iterations(count), count),
    ];
    let check = |error: Option<Error>, size: usize| {
        let message = error.unwrap().to_string();
        let expected = format!("is {size}: expected at most {}", size - 1);
        assert!(message.contains(&expected), "{message}");
    };
    for (sampler, size) in samplers {
        check(sampler.resample(&x, &y, 0).err(), size);
    }
    check(BalancedBags::new().bags(count).draw(&y, 0).err(), count);
    let (stream, size) = (BalancedSampler::new(&y).unwrap(), 100_000_001);
    check(stream.batches(size, 0).err(), size);
    assert!(BalancedBags::new().bags(count - 1).draw(&y, 0).is_ok());
}
