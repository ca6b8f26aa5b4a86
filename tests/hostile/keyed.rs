//! The samplers that decide each row from its id.

use counterweight::prevalence::ClassCounts;
use counterweight::resampling::{KeyedSampler, LocalCaseControl, Target, hash_id};
use proptest::prelude::*;

use super::answers::{answer, answers, hostile};
use super::inputs::{count, float};

hostile! {
    cases = 2000;

    fn by_class(rates in [float(), float()], sizes in [count(), count()], class in 0..3_u8, id: Vec<u8>) {
        let counts = ClassCounts::new((0..).zip(sizes));
        for sampler in answers([
            KeyedSampler::new((0..).zip(rates), u64::MAX),
            counts.and_then(|counts| KeyedSampler::from_counts(&counts, &Target::Ratio(rates[0]), 0)),
        ]) {
            prop_assert_eq!(answer(sampler.keeps(&class, hash_id(&id))).is_some(), class < 2);
            prop_assert!(answer(sampler.weight(&class)).is_none_or(|w| w >= 1.0 && w.is_finite()));
            answer(sampler.correction().apply_binary(&[0.0, 0.5, 1.0], &1));
            if let Some(thinned) = answer(sampler.thin([(class, rates[1])])) {
                let mut pairs = thinned.rates().iter().zip(sampler.rates());
                prop_assert!(pairs.all(|(after, before)| *after > 0.0 && after <= before));
            }
        }
    }

    fn by_a_pilot(scale in float(), pilot in float(), positive: bool, id: u64) {
        let sampler = LocalCaseControl::new(u64::MAX).scale(scale);
        prop_assert!(answer(sampler.keep(positive, pilot, id)).flatten().is_none_or(f64::is_finite));
        prop_assert!(answer(sampler.weight(positive, pilot)).is_none_or(|w| w >= 1.0 && w.is_finite()));
    }
}
