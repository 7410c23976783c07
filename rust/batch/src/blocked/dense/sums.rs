//! Normal equations, summed over blocks of samples.

use faer::{Mat, MatRef};

use super::{add_inner_square, add_product, add_symmetric};

pub struct Sums {
    /// Only its lower half counts.
    pub gram: Mat<f64>,
    pub moments: Mat<f64>,
}

impl Sums {
    pub fn zeros(size: usize) -> Self {
        Self {
            gram: Mat::zeros(size, size),
            moments: Mat::zeros(size, 1),
        }
    }

    /// Adds samples whose regressors are zero below these columns.
    pub fn add(&mut self, columns: MatRef<f64>, targets: &Mat<f64>) {
        let height = columns.nrows();
        add_symmetric(self.gram.get_mut(..height, ..height), 1.0, columns, columns);
        add_product(
            self.moments.get_mut(..height, ..),
            1.0,
            columns,
            targets.as_ref(),
        );
    }

    /// The same, for samples whose regressors are the last rows of a lower triangle.
    pub fn add_rows(&mut self, rows: MatRef<f64>, targets: &Mat<f64>) {
        add_inner_square(self.gram.as_mut(), rows);
        let moments = self.moments.get_mut(..rows.ncols(), ..);
        add_product(moments, 1.0, rows.transpose(), targets.as_ref());
    }
}
