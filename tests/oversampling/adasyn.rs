use counterweight::Error;
use counterweight::resampling::*;
use proptest::prelude::*;

use super::naive::*;
use crate::common;

proptest! {
    #![proptest_config(common::cases(100))]

    #[test]
    fn quotas_are_the_largest_remainder_shares(
        count in 1..400_usize,
        k in 2..8_usize,
        seed in 0..1000_u64,
    ) {
        let (x, y) = blobs(&[60, 25, 15], 2, seed);
        let target = Target::Counts(vec![(1, 25 + count), (2, 15 + count)]);
        let out = Adasyn::new().neighbors(k).target(target).resample(&x, &y, seed).unwrap();
        assert_rebuilt(&x, &y, &out, 0..2);
        let quotas = quotas(&out);
        for class in [1, 2] {
            let rows = members(&y, &class);
            let hardness = |row| rivals(&x, &y, row, k).len() as f64 / k as f64;
            let sum: f64 = rows.iter().map(|&row| hardness(row)).sum();
            let excess = |&row: &usize| quotas[row] as f64 - count as f64 * hardness(row) / sum;
            let excess: Vec<f64> = rows.iter().map(excess).collect();
            let most = excess.iter().copied().fold(0.0, f64::max);
            // Moving one row from a base to another would not bring the two nearer their shares.
            prop_assert!(excess.iter().all(|least| most - least < 1.0 + 1e-9));
            prop_assert_eq!(rows.iter().map(|&row| quotas[row]).sum::<usize>(), count);
            prop_assert!(rows.iter().all(|&row| hardness(row) > 0.0 || quotas[row] == 0));
        }
        for (base, neighbor, _) in steps(&out) {
            prop_assert!(nearest(base, members(&y, &y[base]), k, euclidean(&x)).contains(&neighbor));
        }
    }
}

#[test]
fn no_row_is_lost_to_rounding() {
    for common in [7, 9, 10] {
        let (x, y) = line((0..common).map(|i| 2 * i), (0..6).map(|i| 2 * i + 1));
        let out = Adasyn::new().resample(&x, &y, 0).unwrap();
        assert_eq!(members(&out.y().to_vec(), &1).len(), common as usize);
        assert_eq!(out.counts_after().counts(), [common as usize; 2]);
    }
}

#[test]
fn no_hard_row_is_an_error_unless_smote_may_stand_in() {
    let (x, y) = line(0..=19, 100..=110);
    let error = Adasyn::new().resample(&x, &y, 0).unwrap_err();
    assert!(matches!(&error, Error::NoBaseRows { class, .. } if class == "1"));
    let out = Adasyn::new()
        .fall_back_to_smote(true)
        .resample(&x, &y, 0)
        .unwrap();
    assert_eq!(out, Smote::new().resample(&x, &y, 0).unwrap());
}
