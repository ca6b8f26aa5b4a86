//! No estimate rules a class out, or hangs on one row.

use counterweight::Result;
use counterweight::cost::CostMatrix;
use counterweight::data::Weighted;
use counterweight::pipeline::MulticlassPolicy;
use counterweight::prevalence::{
    AdjustedCount, ClassifyAndCount, MaximumLikelihood, MixtureTest, Prevalence, PriorShift,
    SoftAdjustedCount,
};
use ndarray::{Array1, Array2, array};

use super::assert_close;
use super::gaussian::{USUAL, most_probable, new_rows, one_rare, posteriors, validation};

#[test]
fn four_positives_in_two_thousand_rows_are_never_ruled_out() -> Result<()> {
    let prior = Prevalence::uniform(0..2)?;
    let costs = CostMatrix::new(0..2, &array![[0.0, 19.0], [1.0, 0.0]])?;
    let labels: Vec<usize> = (0..2000).map(|row| usize::from(row >= 4)).collect();
    let mut ruled_out = [0; 3];
    for seed in 0..100 {
        let (actual, p) = validation(2, 1000, USUAL, seed);
        let new = posteriors(&labels, 2, USUAL, seed);
        let likeliest = MaximumLikelihood::new().estimate(&new, &prior)?;
        let soft = SoftAdjustedCount::fit(&actual, &p)?.estimate(&new)?;
        let hard =
            AdjustedCount::fit(&actual, &most_probable(&p))?.estimate(&most_probable(&new))?;
        let policy = MulticlassPolicy::fit(&actual, &p, &costs)?;
        let found = [
            (likeliest.prevalence(), likeliest.shift()),
            (soft.prevalence(), soft.shift(&prior)?),
            (hard.prevalence(), hard.shift(&prior)?),
        ];
        for (ruled_out, (mix, shift)) in ruled_out.iter_mut().zip(found) {
            assert_eq!(shift, PriorShift::new(&prior, mix)?);
            // It is 0.67 at the true share, and 0.2 at half a row.
            let moved = shift.apply_binary(&[0.999], &0)?[0];
            let decided = policy
                .at_prevalence(mix)?
                .decide(&array![[0.9999, 0.0001]])?;
            *ruled_out += usize::from(moved < 0.19 || decided[0] != 0);
        }
    }
    assert_eq!(ruled_out, [0; 3]);
    Ok(())
}

#[test]
fn an_absent_class_gets_half_a_row_from_every_estimator() -> Result<()> {
    let (actual, certain) = ([0, 1, 2], Array2::<f64>::eye(3));
    let prior = Prevalence::uniform(0..3)?;
    // Few rows are no reason for a large share, nor endless ones for a share of 0.
    for (rows, least) in [(10_000.0, 5e-5), (10.0, 0.002 / 3.0), (1e299, 1e-15)] {
        let tally = [0.0, 0.25 * rows, 0.75 * rows];
        let likeliest =
            MaximumLikelihood::new().estimate(Weighted::counts(&certain, &tally), &prior)?;
        let soft = SoftAdjustedCount::fit(&actual, &certain)?
            .estimate(Weighted::counts(&certain, &tally))?;
        let hard =
            AdjustedCount::fit(&actual, &actual)?.estimate(Weighted::counts(&actual, &tally))?;
        assert_eq!(hard.interval(&0, 0.95)?.lower(), 0.0);
        for found in [
            likeliest.prevalence(),
            soft.prevalence(),
            hard.prevalence(),
            &ClassifyAndCount::hard().estimate(Weighted::counts(&certain, &tally), 0..3)?,
            &ClassifyAndCount::soft().estimate(Weighted::counts(&certain, &tally), 0..3)?,
        ] {
            let ratios = found.shares().iter().zip([least, 0.25, 0.75]);
            let ratios: Vec<f64> = ratios.map(|(a, b)| a / b * (1.0 + least)).collect();
            assert_close(&ratios, &[1.0; 3], 1e-9);
        }
    }
    Ok(())
}

#[test]
fn more_new_rows_do_not_hide_the_noise_of_the_validation_rows() -> Result<()> {
    let cells = [8000.0, 2000.0, 1000.0, 9000.0];
    let count = AdjustedCount::fit(Weighted::counts(&[0, 0, 1, 1], &cells), &[0, 1, 0, 1])?;
    let found = count.estimate(Weighted::counts(&[0, 1], &[0.099e12, 0.901e12]))?;
    // A tenth of the standard error that the false-positive rate brings.
    let least = 0.1 * (0.1 * 0.9 / 10_000.0_f64).sqrt() / 0.7;
    assert_close(&found.prevalence().shares()[..1], &[least], 1e-6);
    Ok(())
}

#[test]
fn small_weights_move_no_estimate() -> Result<()> {
    let (actual, p) = validation(3, 600, 2.0, 1);
    let prior = Prevalence::uniform(0..3)?;
    let new = new_rows(&one_rare(3, 0.05), 2000, 2.0, 1);
    let absent = new_rows(&one_rare(3, 0.0), 2000, 5.0, 1);
    let shares = |scale: f64| -> Result<Vec<f64>> {
        let [few, many] = [600, 2000].map(|rows| Array1::from_elem(rows, scale));
        let likeliest =
            |new| MaximumLikelihood::new().estimate(Weighted::counts(new, &many), &prior);
        let soft = SoftAdjustedCount::fit(Weighted::counts(&actual, &few), &p)?;
        let hard = AdjustedCount::fit(Weighted::counts(&actual, &few), &most_probable(&p))?;
        let all = [
            likeliest(&new)?.prevalence().clone(),
            likeliest(&absent)?.prevalence().clone(),
            soft.estimate(Weighted::counts(&new, &many))?
                .prevalence()
                .clone(),
            (hard
                .estimate(Weighted::counts(&most_probable(&new), &many))?
                .prevalence())
            .clone(),
        ];
        Ok(all.iter().flat_map(|mix| mix.shares().to_vec()).collect())
    };
    for scale in [1.0 / 2000.0, 1e-200] {
        assert_close(&shares(scale)?, &shares(1.0)?, 1e-9);
    }
    Ok(())
}

#[test]
fn sampling_weights_leave_half_a_sampled_row() -> Result<()> {
    let (p, weights) = ([0.0; 1000], [1e6; 1000]);
    let likeliest = MaximumLikelihood::new().estimate_binary(
        Weighted::sampled(&p, &weights),
        &Prevalence::uniform(0..2)?,
        &0,
    )?;
    let soft = SoftAdjustedCount::fit_binary(&[0, 1], &[1.0, 0.0], &0)?
        .estimate_binary(Weighted::sampled(&p, &weights), &0)?;
    let found = [
        likeliest.prevalence().shares()[0],
        likeliest.shift().factors()[0],
        soft.prevalence().shares()[0],
    ];
    assert_close(&found, &[5e-4; 3], 1e-6);
    Ok(())
}

#[test]
fn one_confident_mistake_moves_no_estimate_by_more_than_its_noise() -> Result<()> {
    let prior = Prevalence::uniform(0..2)?;
    let (actual, p) = validation(2, 1000, USUAL, 1);
    let (p, new) = (p.column(0), new_rows(&[0.05, 0.95], 2000, USUAL, 1));
    let all = |p: &Array1<f64>, new: &Array1<f64>| -> Result<[f64; 3]> {
        let likeliest = MaximumLikelihood::new().estimate_binary(new, &prior, &0)?;
        let soft = SoftAdjustedCount::fit_binary(&actual, p, &0)?.estimate_binary(new, &0)?;
        let fit = MixtureTest::new().test_binary(&actual, p, new, &0)?;
        assert!(fit.p_value() > 0.01, "{fit}");
        let [a, b] = [likeliest.prevalence(), soft.prevalence()].map(|mix| mix.shares()[0]);
        Ok([a, b, soft.interval(&0, 0.95)?.upper()])
    };
    let clean = all(&p.to_owned(), &new.column(0).to_owned())?;
    // Row 0 of the validation rows is positive, and row 1 is not.
    for (row, score) in [(0, 0.0), (0, 1e-100), (1, 1.0)] {
        let (mut p, mut new) = (p.to_owned(), new.column(0).to_owned());
        (p[row], new[row]) = (score, score);
        // The standard errors are about 0.01 and 0.03.
        assert_close(&all(&p, &new)?, &clean, 0.006);
    }
    Ok(())
}

#[test]
fn one_stray_certainty_does_not_outweigh_small_probabilities() -> Result<()> {
    // An AUC of 0.7, calibrated at 1%: hardly any probability is above 0.1.
    let prior = Prevalence::new([(0, 0.01), (1, 0.99)])?;
    let shift = PriorShift::new(&Prevalence::uniform(0..2)?, &prior)?;
    let (actual, p) = validation(2, 4000, 0.52, 1);
    let p = shift.apply_binary(p.column(0), &0)?;
    let new = shift.apply_binary(new_rows(&[0.2, 0.8], 2000, 0.52, 1).column(0), &0)?;
    let both = |p: &Array1<f64>, new: &Array1<f64>| -> Result<[f64; 3]> {
        let soft = SoftAdjustedCount::fit_binary(&actual, p, &0)?.estimate_binary(new, &0)?;
        let likeliest = MaximumLikelihood::new().estimate_binary(new, &prior, &0)?;
        let interval = likeliest.interval_binary(&0, &actual, p, 0.95)?;
        Ok([
            soft.prevalence().shares()[0],
            interval.estimate(),
            interval.upper(),
        ])
    };
    let stray = |p: &Array1<f64>| {
        let mut p = p.clone();
        p[1] = 1.0;
        p
    };
    // The standard errors are about 0.03, and an uncapped mean would move the count by 0.07.
    assert_close(&both(&p, &stray(&new))?, &both(&p, &new)?, 0.015);
    assert_close(&both(&stray(&p), &new)?, &both(&p, &new)?, 0.015);
    Ok(())
}

#[test]
fn a_lone_row_of_a_class_is_no_stray() -> Result<()> {
    let actual = Vec::from_iter((0..200).map(|row| row == 0));
    let said = Vec::from_iter((0..200).map(|row| {
        if row == 0 {
            0.9
        } else {
            1e-12 * f64::from(row)
        }
    }));
    let found = SoftAdjustedCount::fit_binary(&actual, &said, &true)?
        .estimate_binary(&[0.9, 0.0], &true)?;
    assert_close(found.prevalence().shares(), &[0.5, 0.5], 1e-9);
    Ok(())
}
