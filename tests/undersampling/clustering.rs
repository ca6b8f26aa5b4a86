//! Cluster centroids and k-means SMOTE.

use counterweight::Error;
use counterweight::resampling::*;
use ndarray::{Array1, Array2, ArrayView1, Axis, array, s};
use proptest::prelude::*;

use super::{column, kept, runs};
use crate::common;

fn squared(a: ArrayView1<'_, f64>, b: ArrayView1<'_, f64>) -> f64 {
    (&a - &b).mapv(|d| d * d).sum()
}

/// The position of the row of `among` that is nearest to `row`.
fn nearest(row: ArrayView1<'_, f64>, among: &Array2<f64>) -> usize {
    let distance = |&at: &usize| squared(row, among.row(at));
    let order = |a: &usize, b: &usize| distance(a).total_cmp(&distance(b));
    (0..among.nrows()).min_by(order).unwrap()
}

/// `count` centroids of the rows `x`, and the row that stands for each.
fn centroids(x: &Array2<f64>, count: usize, steps: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
    let sampler = ClusterCentroids::new().target(Target::Counts(vec![(0, count)]));
    let out = sampler
        .max_iterations(steps)
        .resample(x, &vec![0; x.nrows()], seed)
        .unwrap();
    assert!(out.origins().all(|origin| origin.is_synthetic()));
    (
        out.x().to_owned(),
        out.origins().map(|o| o.source()).collect(),
    )
}

fn inertia(x: &Array2<f64>, centers: &Array2<f64>) -> f64 {
    let each = |row| squared(row, centers.row(nearest(row, centers)));
    x.rows().into_iter().map(each).sum()
}

proptest! {
    #![proptest_config(common::cases(60))]

    #[test]
    fn each_centroid_is_the_mean_of_the_rows_nearest_to_it(
        rows in 12..60_usize,
        count in 1..12_usize,
        seed: u64,
    ) {
        let x = common::gaussian(rows, 3, seed);
        let (centers, sources) = centroids(&x, count, 100, seed);
        prop_assert_eq!(centers.nrows(), count);
        for (at, center) in centers.rows().into_iter().enumerate() {
            let members: Vec<usize> = (0..rows).filter(|&r| nearest(x.row(r), &centers) == at).collect();
            let cluster = x.select(Axis(0), &members);
            prop_assert!(squared(cluster.mean_axis(Axis(0)).unwrap().view(), center) < 1e-24);
            let least = squared(cluster.row(nearest(center, &cluster)), center);
            prop_assert!(members.contains(&sources[at]));
            prop_assert!(squared(x.row(sources[at]), center) <= least + 1e-12);
        }
    }
}

#[test]
fn separated_clusters_are_found_at_any_offset() {
    let mut x = common::gaussian(200, 2, 1);
    for (row, mut cells) in x.rows_mut().into_iter().enumerate() {
        cells += &array![1e9 + 1e4 * (row % 10) as f64, -1e9];
    }
    for seed in 0..10 {
        let (centers, sources) = centroids(&x, 10, 100, seed);
        for (center, source) in centers.rows().into_iter().zip(sources) {
            let mean = x
                .slice(s![source % 10..;10, ..])
                .mean_axis(Axis(0))
                .unwrap();
            assert!(squared(center, mean.view()) < 1e-10);
        }
    }
}

#[test]
fn more_steps_fit_better_and_nearly_as_well_as_scikit_learn() {
    let case = common::fixture("undersampling.json")["k_means"].take();
    let rows: Vec<[f64; 3]> = serde_json::from_value(case["x"].clone()).unwrap();
    let x = Array2::from(rows);
    let mean = |steps| {
        let each = (0..20).map(|seed| inertia(&x, &centroids(&x, 12, steps, seed).0));
        each.sum::<f64>() / 20.0
    };
    assert!(mean(100) < 0.97 * mean(1));
    assert!(mean(100) < 1.04 * case["mean_inertia"].as_f64().unwrap());
}

#[test]
fn a_sample_misses_no_small_cluster_and_centroids_are_means_of_all_rows() {
    // Groups of 3 and of 40 rows, far from the other 19,957.
    let group = |row: usize| usize::from(row < 43) + usize::from(row < 3);
    let mut x = common::gaussian(20_000, 2, 1);
    (x.column_mut(0).indexed_iter_mut()).for_each(|(row, value)| *value += 1e5 * group(row) as f64);
    for seed in 0..5 {
        let (centers, sources) = centroids(&x, 3, 100, seed);
        assert_eq!(
            Vec::from_iter(sources.iter().map(|&row| group(row))),
            [2, 1, 0]
        );
        for (center, rows) in centers.rows().into_iter().zip([0..3, 3..43, 43..20_000]) {
            let mean = x.slice(s![rows, ..]).mean_axis(Axis(0)).unwrap();
            assert!(squared(center, mean.view()) < 1e-16);
        }
    }
}

#[test]
fn centroids_from_a_sample_fit_nearly_as_well_as_the_best() {
    // The best four centres for a standard normal column leave 0.1175 of its variance.
    let x = common::gaussian(20_000, 1, 2);
    for seed in 0..5 {
        let found = inertia(&x, &centroids(&x, 4, 100, seed).0) / 20_000.0;
        assert!(found < 1.04 * 0.1175, "{found}");
    }
}

#[test]
fn many_centroids_are_each_nearest_to_their_own_rows() {
    // Both sides of the number of centres at which the general search takes over.
    let x = common::gaussian(500, 3, 3);
    for count in [33, 256, 257] {
        let (centers, _) = centroids(&x, count, 100, 1);
        let assigned = Vec::from_iter(x.rows().into_iter().map(|row| nearest(row, &centers)));
        for (at, center) in centers.rows().into_iter().enumerate() {
            let members = Vec::from_iter((0..500).filter(|&row| assigned[row] == at));
            let mean = x.select(Axis(0), &members).mean_axis(Axis(0)).unwrap();
            assert!(squared(center, mean.view()) < 1e-24);
        }
    }
}

#[test]
fn more_centroids_than_one_batch_of_seeds() {
    let x = common::gaussian(900, 2, 2);
    let (centers, mut sources) = centroids(&x, 800, 100, 3);
    sources.dedup();
    assert_eq!((centers.nrows(), sources.len()), (800, 800));
}

#[test]
fn fewer_distinct_rows_than_centroids_still_meets_the_count() {
    let x = column(&[0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.7, 5.0, 6.0, 7.0, 8.0]);
    let y = runs(&[7, 4]);
    let out = ClusterCentroids::new().resample(&x, &y, 1).unwrap();
    let mut values = out.x().column(0).to_vec();
    values.sort_by(f64::total_cmp);
    assert_eq!(values, [0.1, 0.1, 0.1, 0.7, 5.0, 6.0, 7.0, 8.0]);

    let rows = kept(ClusterCentroids::new().nearest_rows(true), &x, &y).unwrap();
    assert!(rows.len() == 8 && rows.contains(&6) && rows.is_sorted_by(|a, b| a < b));
}

/// 100 common rows around 0, and far from them a group of rare rows for each list of offsets.
fn groups(offsets: &[&[f64]]) -> (Array2<f64>, Vec<usize>) {
    let mut values: Vec<f64> = (0..100).map(|row| f64::from(row) / 100.0).collect();
    for (group, offsets) in offsets.iter().enumerate() {
        values.extend(
            offsets
                .iter()
                .map(|offset| 1e4 * (group + 1) as f64 + offset),
        );
    }
    let x = Array2::from_shape_fn((values.len(), 2), |(row, c)| [values[row], 0.0][c]);
    (x, runs(&[100, values.len() - 100]))
}

/// How many of `count` new rows each group gets.
fn grown(sampler: KMeansSmote<usize>, offsets: &[&[f64]], count: usize) -> Vec<usize> {
    let (x, y) = groups(offsets);
    let target = Target::Counts(vec![(1, y.len() - 100 + count)]);
    let sampler = sampler.clusters(offsets.len() + 1).target(target);
    let out = sampler.resample(&x, &y, 1).unwrap();
    let mut counts = vec![0; offsets.len()];
    for value in out.x().slice(s![y.len().., 0]) {
        let group = (value / 1e4) as usize;
        let last = offsets[group - 1].last().unwrap();
        assert!(
            value - 1e4 * group as f64 <= *last,
            "{value} is outside its group"
        );
        counts[group - 1] += 1;
    }
    counts
}

#[test]
fn sparse_clusters_get_more_by_the_papers_formula() {
    // Mean distances 4/3 and 10/3; with two columns the weights are 16/27 and 100/36.
    let offsets: [&[f64]; 2] = [&[0.0, 1.0, 2.0], &[0.0, 2.0, 4.0, 6.0]];
    let smote = || KMeansSmote::new().neighbors(2);
    assert_eq!(grown(smote(), &offsets, 91), [16, 75]);
    assert_eq!(grown(smote().density_exponent(1.0), &offsets, 23), [8, 15]);
    assert_eq!(grown(smote().density_exponent(0.0), &offsets, 70), [40, 30]);
    assert_eq!(grown(smote().density_exponent(1e6), &offsets, 9), [0, 9]);
}

#[test]
fn the_mean_distance_in_a_large_cluster_is_estimated_closely() {
    // Sorted, skewed rows, of which neither the first nor those side by side are typical.
    let large: Vec<f64> = (0..1500).map(|row| f64::from(row).powi(3) / 1e8).collect();
    let pairs = (0..1500).flat_map(|a| (0..a).map(move |b| (a, b)));
    let mean = pairs.map(|(a, b)| large[a] - large[b]).sum::<f64>() / (750.0 * 1499.0);
    // Two rows as sparse as those, by the exact mean.
    let small = [0.0, mean * 2.0 / 1500.0];
    let smote = KMeansSmote::new().neighbors(1).density_exponent(1.0);
    let counts = grown(smote, &[&large, &small], 2000);
    assert!(counts[0].abs_diff(1000) <= 3, "{counts:?}");
}

#[test]
fn clusters_of_identical_rows_give_exact_totals() {
    let smote = || KMeansSmote::new().neighbors(2);
    assert_eq!(grown(smote(), &[&[0.0; 3], &[0.0; 6]], 30), [10, 20]);
    assert_eq!(grown(smote(), &[&[0.0; 3], &[0.0, 1.0, 2.0]], 30), [0, 30]);

    let x = Array1::from_iter((0..26).map(|row| f64::from(row >= 20))).insert_axis(Axis(1));
    let out = KMeansSmote::new().resample(&x, &runs(&[20, 6]), 0).unwrap();
    assert_eq!(out.x().slice(s![20.., 0]).to_vec(), [1.0; 20]);
}

#[test]
fn a_cluster_too_small_for_k_is_passed_over_unless_k_may_shrink() {
    let offsets: [&[f64]; 2] = [&[0.0, 2.0], &[0.0, 1.5, 3.0]];
    let smote = || KMeansSmote::new().neighbors(2);
    assert_eq!(grown(smote(), &offsets, 50), [0, 50]);
    assert_eq!(
        grown(smote().shrink_neighbors(true), &offsets, 50),
        [30, 20]
    );
}

#[test]
fn a_class_that_dominates_no_cluster_is_refused_or_falls_back() {
    let (x, y) = (common::gaussian(50, 2, 4), runs(&[40, 10]));
    let smote = || KMeansSmote::new().clusters(1);
    let error = smote().resample(&x, &y, 0).unwrap_err();
    assert!(matches!(error, Error::NoBaseRows { class, .. } if class == "1"));
    assert!(smote().min_share(0.21).resample(&x, &y, 0).is_err());

    let plain = Smote::new().resample(&x, &y, 0).unwrap();
    for sampler in [smote().min_share(0.2), smote().fall_back_to_smote(true)] {
        assert_eq!(sampler.resample(&x, &y, 0).unwrap(), plain);
    }
}

#[test]
fn k_means_smote_rounds_integer_columns_and_streams_its_rows() {
    let (x, y) = groups(&[&[0.0, 3.0, 9.0], &[0.0, 2.0, 4.0, 6.0]]);
    let x = x.mapv(f64::round);
    let smote = KMeansSmote::new()
        .clusters(3)
        .neighbors(2)
        .integer_columns(&[0]);
    let out = smote.resample(&x, &y, 5).unwrap();
    assert!(out.x().iter().all(|value| value.fract() == 0.0));
    let (rows, _) = smote.new_rows(&x, &y, 5).unwrap().batch(0..93).unwrap();
    assert_eq!(rows, out.x().slice(s![107.., ..]));
}
