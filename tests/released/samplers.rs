//! Every sampler's rows, labels and origins.

use counterweight::Float;
use counterweight::neighbors::Search;
use counterweight::resampling::*;
use ndarray::Array2;

use super::Pins;
use super::table::{self, CASES};

/// A sampler of both float types.
trait Sampler: Resampler<f32, u8> + Resampler<f64, u8> {}

impl<S: Resampler<f32, u8> + Resampler<f64, u8>> Sampler for S {}

type Table = (&'static str, fn(usize) -> Array2<f64>);

/// For samplers that look across classes, where the release let the order of the rows settle ties.
const DISTINCT: &[Table] = &[("distinct", table::distinct)];
const TIED: &[Table] = &[("tied", table::tied)];
const BOTH: &[Table] = &[DISTINCT[0], TIED[0]];

fn output<F: Float + Into<f64>>(
    sampler: &dyn Resampler<F, u8>,
    x: &Array2<F>,
    seed: u64,
) -> Vec<u64> {
    let out = sampler.resample(x, &table::labels(), seed).unwrap();
    assert_ne!(out.nrows(), table::ROWS, "the sampler did nothing");
    let bits = |&value: &F| Into::<f64>::into(value).to_bits();
    let mut words: Vec<u64> = out.x().iter().map(bits).collect();
    words.extend(out.y().iter().map(|&class| u64::from(class)));
    words.extend(out.origins().flat_map(|origin| match origin {
        Origin::Interpolated { neighbor, step, .. } => {
            [origin.source() as u64, neighbor as u64, step.to_bits()]
        }
        _ => [origin.source() as u64, 0, origin.is_synthetic().into()],
    }));
    words.push(out.correction_is_exact().into());
    words
}

fn pin(test: &'static str, tables: &[Table], build: fn(Search) -> Box<dyn Sampler>) {
    let mut pins = Pins::new(test);
    for (kind, table) in tables {
        for (case, seed) in CASES.iter().zip([0, 1, 42, u64::MAX]) {
            let sampler = build(Search::new().standardize(case.standardize));
            let x = table(case.columns);
            let words = match case.single {
                true => output::<f32>(&*sampler, &x.mapv(|value| value as f32), seed),
                false => output::<f64>(&*sampler, &x, seed),
            };
            pins.add(&format!("{kind} {}", case.name()), &words);
        }
    }
    pins.check();
}

macro_rules! pins {
    ($($test:ident, $tables:expr, |$search:pat_param| $sampler:expr;)*) => {$(
        #[test]
        fn $test() {
            pin(stringify!($test), $tables, |$search| Box::new($sampler));
        }
    )*};
}

fn fewer() -> Target<u8> {
    Target::Counts(vec![(0, 40), (1, 70)])
}

pins! {
    random_over, DISTINCT, |_| RandomOver::new();
    random_under, DISTINCT, |_| RandomUnder::new();
    random_under_replacing, DISTINCT, |_| RandomUnder::new().replacement(true).target(Target::Ratio(0.3));
    rose, DISTINCT, |_| Rose::new();
    rose_mixed, TIED, |_| Rose::new().shrinkage(0.5).integer_columns(&[0]).categorical_columns(&[2]);
    smote, BOTH, |s| Smote::new().search(s);
    smote_integers, TIED, |s| Smote::new().search(s).neighbors(12).integer_columns(&[0, 2])
        .target(Target::Multipliers(vec![(1, 1.2), (2, 3.5)]));
    smote_nc, TIED, |s| SmoteNc::new(&[1, 2]).search(s);
    smote_n, TIED, |_| SmoteN::new();
    borderline_1, DISTINCT, |s| BorderlineSmote::new().search(s);
    borderline_2, DISTINCT, |s| BorderlineSmote::new().search(s).version(BorderlineVersion::Two);
    adasyn, DISTINCT, |s| Adasyn::new().search(s);
    k_means_smote, DISTINCT, |s| KMeansSmote::new().search(s).clusters(12).min_share(0.1).max_iterations(15);
    centroids, BOTH, |s| ClusterCentroids::new().search(s).target(fewer()).max_iterations(6);
    centroid_rows, BOTH, |s| ClusterCentroids::new().search(s).target(fewer()).max_iterations(3).nearest_rows(true);
    near_miss_1, DISTINCT, |s| NearMiss::new().search(s);
    near_miss_2, DISTINCT, |s| NearMiss::new().search(s).farthest(true);
    near_miss_3, DISTINCT, |s| NearMiss3::new().search(s);
    tomek, DISTINCT, |s| TomekLinks::new().search(s);
    edited, DISTINCT, |s| EditedNeighbors::new().search(s);
    edited_unanimous, DISTINCT, |s| EditedNeighbors::new().search(s).vote(Vote::Unanimous).neighbors(2).clean(Clean::All);
    edited_repeated, DISTINCT, |s| EditedNeighbors::new().search(s).editing(Editing::Repeated);
    edited_all_knn, DISTINCT, |s| EditedNeighbors::new().search(s).editing(Editing::AllKnn).neighbors(4);
    cleaning_rule, DISTINCT, |s| NeighborhoodCleaning::new().search(s);
    condensed, DISTINCT, |s| CondensedNeighbors::new().search(s);
    one_sided, DISTINCT, |s| OneSidedSelection::new().search(s);
    chain, DISTINCT, |s| Chain::new(RandomUnder::new().target(Target::Ratio(0.2)), Smote::new().search(s.clone()))
        .then(TomekLinks::new().search(s));
}
