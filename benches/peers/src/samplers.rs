//! Samplers against imbalanced-learn and imbalance-rs.

use std::collections::HashSet;

use counterweight::neighbors::Search;
use counterweight::resampling::*;
use imbalance_rs::Sampler;
use ndarray::{Array1, Array2, s};
use rayon::prelude::*;

use crate::table::Row;
use crate::{data, python};
use test_data::bench::{K, grouped, imbalanced, time};
use test_data::raw;

pub fn smote(rows: usize, columns: usize, rare: usize) -> Row {
    let (x, y) = imbalanced(rows, columns, rare);
    random(&Smote::new(), "smote", &x, &y, 0.0).0
}

/// With more rare rows than these, imbalance-rs takes minutes.
pub fn smote_with_few_rare_rows() -> Row {
    let (x, y) = imbalanced(284_807, 30, 492);
    let (mut row, expected) = random(&Smote::new(), "smote", &x, &y, 0.0);
    let x = ndarray016::Array2::from_shape_vec(x.dim(), x.into_iter().collect()).unwrap();
    let y = ndarray016::Array1::from_iter(y);
    let sampler = imbalance_rs::Smote::new().k_neighbors(K).random_state(1);
    let (seconds, (x, y)) = time(|| sampler.fit_resample(&x, &y).unwrap());
    assert_alike(&summary(x.column(0).iter().zip(&y)), &expected, 0.0);
    row.peers.push(("imbalance-rs", seconds));
    row
}

/// The same SMOTE against the least that any version must do: allocate the result, copy the input
/// into it, and write a constant into each new row.
pub fn smote_against_its_output() -> Row {
    const CHUNK: usize = 1 << 16;
    let (x, y) = imbalanced(284_807, 30, 492);
    let (ours, out) = time(|| Smote::new().resample(&x, &y, 1).unwrap());
    let (rows, input) = (out.nrows(), x.as_slice().unwrap());
    drop(out);
    let (writing, _) = time(|| {
        let mut values = vec![0.0; rows * x.ncols()];
        let (kept, new) = values.split_at_mut(input.len());
        let pairs = kept.par_chunks_mut(CHUNK).zip(input.par_chunks(CHUNK));
        pairs.for_each(|(to, from)| to.copy_from_slice(from));
        new.par_chunks_mut(CHUNK).for_each(|chunk| chunk.fill(1.0));
        let mut labels = y.to_vec();
        labels.resize(rows, 1);
        (values, labels)
    });
    Row {
        ours,
        peers: vec![("only allocating and writing the output", writing)],
        agreement: "same size".into(),
    }
}

/// Each side finds other clusters, and imbalanced-learn rounds each cluster's rows up.
pub fn k_means_smote(rows: usize) -> Row {
    let (x, y) = imbalanced(rows, 20, rows / 20);
    let sampler = KMeansSmote::new().min_share(0.05);
    let (ours, out) = time(|| sampler.resample(&x, &y, 1).unwrap());
    let (peer, found) = python::run("k-means-smote", x.view(), y.as_slice().unwrap());
    let extra = found[0] + found[1] - out.nrows() as f64;
    assert!((0.0..=8.0).contains(&extra), "{found:?} against {out}");
    Row {
        ours,
        peers: vec![("imbalanced-learn", peer)],
        agreement: "counts within 8 rows".into(),
    }
}

/// imbalanced-learn does not accept missing values, so it gets them imputed.
pub fn smote_flights() -> Row {
    let (x, y) = data::flights();
    let search = Search::new().standardize(true).allow_missing(true);
    let sampler = Smote::new().search(search.categorical_columns(&raw::FLIGHT_CATEGORIES));
    let (ours, out) = time(|| sampler.resample(&x, &y, 1).unwrap());
    let mut filled = x.clone();
    filled
        .slice_mut(s![.., ..13])
        .assign(&data::numeric_flights().0);
    let (peer, found) = python::run("smote-nc", filled.view(), y.as_slice().unwrap());
    assert_alike(&found, &summary(out.x().column(0).iter().zip(out.y())), 0.0);
    Row {
        ours,
        peers: vec![("imbalanced-learn's `SMOTENC`", peer)],
        agreement: "same counts; moments within 2%".into(),
    }
}

/// Rows tied at the k-th distance share the remaining votes here; the peer picks some of them.
pub fn edited_flights() -> Row {
    let (x, y) = data::numeric_flights();
    let (x, sampler) = (data::standardized(x), EditedNeighbors::new().neighbors(K));
    let (ours, out) = time(|| sampler.resample(&x, &y, 1).unwrap());
    let (peer, kept) = python::run("edited", x.view(), y.as_slice().unwrap());
    let kept: HashSet<usize> = kept.iter().map(|&row| row as usize).collect();
    let expected = out.origins().map(|origin| origin.source()).collect();
    let differing = kept.symmetric_difference(&expected).count();
    let removed = y.len() - out.nrows();
    assert!(differing < removed / 20, "{differing} of {removed} differ");
    Row {
        ours,
        peers: vec![("imbalanced-learn", peer)],
        agreement: format!("{} rows removed; {differing} differ", grouped(removed)),
    }
}

pub fn tomek() -> Row {
    cleaner(&TomekLinks::new(), "tomek")
}

pub fn edited() -> Row {
    cleaner(&EditedNeighbors::new().neighbors(K), "edited")
}

pub fn smote_edited() -> Row {
    let (x, y) = to_clean();
    let chain = Chain::new(Smote::new(), EditedNeighbors::new().neighbors(K));
    random(&chain, "smote-edited", &x, &y, 0.02).0
}

fn to_clean() -> (Array2<f64>, Array1<i64>) {
    imbalanced(50_000, 30, 2_500)
}

fn cleaner(sampler: &dyn Resampler<f64, i64>, job: &str) -> Row {
    let (x, y) = to_clean();
    let (ours, out) = time(|| sampler.resample(&x, &y, 1).unwrap());
    let (peer, kept) = python::run(job, x.view(), y.as_slice().unwrap());
    assert!(
        out.origins().map(|origin| origin.source() as f64).eq(kept),
        "{job} disagrees"
    );
    Row {
        ours,
        peers: vec![("imbalanced-learn", peer)],
        agreement: "same rows".into(),
    }
}

/// Different random draws allow only summaries to be compared.
fn random(
    sampler: &dyn Resampler<f64, i64>,
    job: &str,
    x: &Array2<f64>,
    y: &Array1<i64>,
    size_tolerance: f64,
) -> (Row, [f64; 4]) {
    let (ours, out) = time(|| sampler.resample(x, y, 1).unwrap());
    let expected = summary(out.x().column(0).iter().zip(out.y()));
    drop(out);
    let (peer, found) = python::run(job, x.view(), y.as_slice().unwrap());
    assert_alike(&found, &expected, size_tolerance);
    let sizes = match size_tolerance {
        0.0 => "same counts".into(),
        _ => format!("counts within {}%", 100.0 * size_tolerance),
    };
    let row = Row {
        ours,
        peers: vec![("imbalanced-learn", peer)],
        agreement: format!("{sizes}; moments within 2%"),
    };
    (row, expected)
}

/// The class sizes, and the mean and mean square of the rare class's first column.
fn summary<'a>(rows: impl Iterator<Item = (&'a f64, &'a i64)>) -> [f64; 4] {
    let (mut sizes, mut sum, mut squares) = ([0.0; 2], 0.0, 0.0);
    for (value, &class) in rows {
        sizes[class as usize] += 1.0;
        sum += class as f64 * value;
        squares += class as f64 * value * value;
    }
    [sizes[0], sizes[1], sum / sizes[1], squares / sizes[1]]
}

fn assert_alike(found: &[f64], expected: &[f64; 4], size_tolerance: f64) {
    for (at, tolerance) in [size_tolerance, size_tolerance, 0.02, 0.02]
        .into_iter()
        .enumerate()
    {
        let difference = (found[at] / expected[at] - 1.0).abs();
        assert!(difference <= tolerance, "{found:?} against {expected:?}");
    }
}
