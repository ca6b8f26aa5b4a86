use std::collections::BTreeSet;

use counterweight::Error;
use counterweight::resampling::*;

use super::naive::*;
use crate::common;

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn smote_steps_toward_true_neighbors() {
    for data in common::data_sets() {
        let (x, y) = (&data.x, data.y.to_vec());
        match Smote::new().resample(x, &y, 0) {
            Err(Error::ClassTooSmall { .. }) => assert_eq!(data.name, "ecoli"),
            result => assert!(result.is_ok() && data.name != "ecoli"),
        }
        let out = Smote::new()
            .shrink_neighbors(true)
            .resample(x, &y, 0)
            .unwrap();
        assert_eq!(out.counts_after().imbalance_ratio(), Some(1.0));
        assert_rebuilt(x, &y, &out, 0..x.ncols());
        for (base, partners) in partners(&out) {
            let near = nearest(base, members(&y, &y[base]), 5, euclidean(x));
            assert!(
                partners.is_subset(&BTreeSet::from_iter(near)),
                "{}",
                data.name
            );
        }
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn the_variants_balance_every_set_once_allowed_to_adapt() {
    let borderline = BorderlineSmote::new()
        .shrink_neighbors(true)
        .fall_back_to_smote(true);
    let samplers: [&dyn Resampler<f64, String>; 4] = [
        &borderline,
        &borderline.clone().version(BorderlineVersion::Two),
        &Adasyn::new()
            .shrink_neighbors(true)
            .fall_back_to_smote(true),
        &Rose::new(),
    ];
    for data in common::data_sets() {
        for sampler in samplers {
            let out = sampler.resample(&data.x, &data.y, 0).unwrap();
            assert_eq!(out.counts_after().imbalance_ratio(), Some(1.0));
            assert_rebuilt(&data.x, &data.y.to_vec(), &out, 0..data.x.ncols());
        }
    }
}

#[test]
#[ignore = "needs COUNTERWEIGHT_DATA"]
fn categories_stay_within_their_class() {
    for data in ["german", "abalone19"].map(common::data_set) {
        let codes = data.x.select(ndarray::Axis(1), &data.categorical);
        let mixed = SmoteNc::new(&data.categorical)
            .resample(&data.x, &data.y, 0)
            .unwrap();
        let nominal = SmoteN::new().resample(&codes, &data.y, 0).unwrap();
        for (at, &column) in data.categorical.iter().enumerate() {
            let pairs = |codes: ndarray::ArrayView1<f64>, y: ndarray::ArrayView1<String>| {
                BTreeSet::from_iter(codes.iter().map(|code| code.to_bits()).zip(y.to_vec()))
            };
            let known = pairs(codes.column(at), data.y.view());
            assert_eq!(pairs(mixed.x().column(column), mixed.y()), known);
            assert_eq!(pairs(nominal.x().column(at), nominal.y()), known);
        }
    }
}
