//! Logit adjustment.

use approx::assert_abs_diff_eq;
use counterweight::Error;
use counterweight::prevalence::Prevalence;
use counterweight::weighting::{LogitAdjustment, Loss};
use ndarray::{Axis, aview1};

use super::minimize::{best_logits, labels, softmax};

#[test]
fn training_with_offsets_learns_what_the_correction_undoes() {
    let y = labels(&[12, 5, 1]);
    let prevalence = Prevalence::from_labels(&y).unwrap();
    for tau in [0.0, 0.5, 1.0, 2.0] {
        let adjustment = LogitAdjustment::new(&prevalence, tau).unwrap();
        let q = softmax(&best_logits(3, |logits| {
            let row = &aview1(logits) + &aview1(adjustment.offsets());
            let all = row.broadcast((y.len(), 3)).unwrap();
            Loss::log().evaluate(&y, all, 0..3).unwrap().mean()
        }));
        if tau == 1.0 {
            assert_abs_diff_eq!(&q[..], &[1.0 / 3.0; 3][..], epsilon = 1e-5);
        }
        let q = aview1(&q).insert_axis(Axis(0));
        let p = adjustment.correction().apply(q).unwrap();
        assert_abs_diff_eq!(p.row(0), aview1(prevalence.shares()), epsilon = 1e-5);
    }
}

#[test]
fn the_binary_offset_is_the_log_odds_of_the_named_class() {
    let prevalence = Prevalence::new([("ok", 0.8), ("fraud", 0.2)]).unwrap();
    let adjustment = LogitAdjustment::new(&prevalence, 0.5).unwrap();
    let offset = |class| adjustment.offset_binary(&class).unwrap();
    assert_abs_diff_eq!(offset("fraud"), -(2.0_f64.ln()), epsilon = 1e-15);
    assert_eq!(offset("ok"), -offset("fraud"));
    assert_eq!(adjustment.get(&"ok"), Some(0.5 * 0.8_f64.ln()));

    let three = LogitAdjustment::new(&Prevalence::uniform(0..3).unwrap(), 1.0).unwrap();
    let error = three.offset_binary(&0).unwrap_err();
    assert!(matches!(error, Error::ClassCount { found: 3, .. }));
}

#[test]
fn a_class_with_no_share_is_named() {
    let prevalence = Prevalence::new([(0, 1.0), (1, 0.0)]).unwrap();
    let error = LogitAdjustment::new(&prevalence, 1.0).unwrap_err();
    assert!(matches!(error, Error::MissingClass { class, .. } if class == "1"));
}
