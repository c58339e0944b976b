#include <cmath>
#include <limits>
#include <utility>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <troupe/actors/optimize/search/gaussian_process.hpp>

namespace troupe::optimize::search {
namespace {

using Array = Eigen::ArrayXd;
using Index = Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

/// Fitting is cubic in the trials, and more than this hardly change the result.
constexpr Index most_fitted = 128;
/// Keeps the covariance factorisable.
constexpr double least_noise = 1e-6;

/// The hyperparameters follow the axes' log lengths in one vector, in this order.
enum Extra : std::uint8_t { log_variance, log_noise, warp_power, log_warp_shift, extras };

double coordinate(const Axis& axis, std::int64_t value) {
  return static_cast<double>(value - axis.low) /
         (axis.is_categorical() ? 1 : static_cast<double>(axis.width()));
}

/// A row for each cell. Numbers lie in [0, 1] and categories on the integers, so for both the squared
/// distance is the squared difference, at most 1.
Matrix coordinates(const Space& space, const std::vector<Cell>& cells) {
  Matrix rows(cells.size(), space.axes().size());
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.cols(); ++j) rows(i, j) = coordinate(space.axes()[j], cells[i][j]);
  }
  return rows;
}

/// Of `root`, the scaled distance times √5.
auto matern(const Array& root, const Array& decay) { return (1 + root + root.square() / 3) * decay; }

struct Kernel {
  Vector weights;  ///< 5 / length².
  double variance;
  double noise;

  explicit Kernel(const Vector& settings)
      : weights(5 * (-2 * settings.head(settings.size() - extras).array()).exp()),
        variance(std::exp(settings[weights.size() + log_variance])),
        noise(least_noise + std::exp(settings[weights.size() + log_noise])) {}
};

/// The negative log posterior of the hyperparameters.
class Misfit {
 public:
  Misfit(const Matrix& rows, const std::vector<double>& values)
      : count_(rows.rows()), axes_(rows.cols()), gaps_(count_ * (count_ - 1) / 2, axes_), warp_(values) {
    for (Index j = 0, pair = 0; j < count_; ++j) {
      for (Index i = j + 1; i < count_; ++i)
        gaps_.row(pair++) = (rows.row(i) - rows.row(j)).array().square().min(1);
    }
    // Normal priors. Lengths grow with the dimension, as distances do (Hvarfner et al., 2024).
    centre_ = Vector::Constant(axes_ + extras, std::log(0.3 * std::sqrt(static_cast<double>(axes_))));
    spread_ = Vector::Constant(axes_ + extras, 0.8);
    // Of the signal, the noise, and the warp's power and shift.
    centre_.tail(extras) << 0.3, -7, 0.8, 0;
    spread_.tail(extras) << 1.2, 3, 0.5, 1;
  }

  const Vector& prior_centre() const { return centre_; }

  double operator()(const Vector& settings, Vector& gradient) {
    const Kernel kernel(settings);
    const Array root = (gaps_ * kernel.weights).array().sqrt();
    const Array decay = (-root).exp();
    const Array covariances = kernel.variance * matern(root, decay);
    Matrix covariance(count_, count_);
    covariance.diagonal().setConstant(kernel.variance + kernel.noise);
    for_each_column([&](Index j, Index first, Index size) {
      covariance.col(j).tail(size) = covariances.segment(first, size);
    });
    const Eigen::LLT<Matrix> factor(covariance);
    if (factor.info() != Eigen::Success) return std::numeric_limits<double>::infinity();

    const Matrix inverse = factor.solve(Matrix::Identity(count_, count_));
    const Vector targets = bend(settings);
    const Vector alpha = inverse * targets;
    const double jacobian = warp_.log_jacobian();
    // The derivative by each entry of the covariance.
    Array pull(gaps_.rows());
    for_each_column([&](Index j, Index first, Index size) {
      pull.segment(first, size) = inverse.col(j).tail(size) - alpha[j] * alpha.tail(size);
    });
    const double diagonal_pull = (inverse.trace() - alpha.squaredNorm()) / 2;

    const Vector offsets = (settings - centre_).cwiseQuotient(spread_);
    gradient = offsets.cwiseQuotient(spread_);
    const Vector by_gap = pull * kernel.variance / 3 * (1 + root) * decay;
    gradient.head(axes_) += (gaps_.transpose() * by_gap).cwiseProduct(kernel.weights);
    gradient[axes_ + log_variance] += (pull * covariances).sum() + diagonal_pull * kernel.variance;
    gradient[axes_ + log_noise] += diagonal_pull * (kernel.noise - least_noise);
    for (const Index which : {axes_ + warp_power, axes_ + log_warp_shift}) {
      constexpr double nudge = 1e-6;
      const Vector change = bend(settings + nudge * Vector::Unit(settings.size(), which)) - targets;
      gradient[which] += (alpha.dot(change) - (warp_.log_jacobian() - jacobian)) / nudge;
    }
    return (alpha.dot(targets) + offsets.squaredNorm()) / 2 +
           factor.matrixLLT().diagonal().array().log().sum() - jacobian;
  }

 private:
  /// Pairs are stored as the columns of the lower triangle, one after another.
  template <class Visit>
  void for_each_column(Visit visit) const {
    for (Index j = 0, first = 0; j < count_; first += count_ - ++j) visit(j, first, count_ - j - 1);
  }

  Vector bend(const Vector& settings) {
    warp_.bend(settings[axes_ + warp_power], std::exp(settings[axes_ + log_warp_shift]));
    return Vector::Map(warp_.warped_values().data(), count_);
  }

  Index count_;
  Index axes_;
  Matrix gaps_;  ///< Squared, for each pair of cells and each axis.
  Warp warp_;
  Vector centre_;
  Vector spread_;
};

/// BFGS with backtracking. Returns the value at `settings`, which it moves to a local minimum.
double minimise(Misfit& misfit, Vector& settings) {
  Vector gradient;
  Vector next_gradient;
  double value = misfit(settings, gradient);
  Matrix curvature = 0.2 * Matrix::Identity(settings.size(), settings.size());
  for (int iteration = 0; iteration < 40 && std::isfinite(value); ++iteration) {
    Vector step = -curvature * gradient;
    step /= std::max(1.0, step.cwiseAbs().maxCoeff() / 1.5);
    double next = misfit(settings + step, next_gradient);
    for (int retreats = 0; !(next <= value + 1e-4 * gradient.dot(step)); ++retreats) {
      if (retreats == 6) return value;
      step *= 0.3;
      next = misfit(settings + step, next_gradient);
    }
    const Vector turn = next_gradient - gradient;
    if (const double product = turn.dot(step); product > 1e-10) {
      const Vector bent = curvature * turn / product;
      const Vector lead = (1 + turn.dot(bent)) / product * step - bent;
      curvature += lead.lazyProduct(step.transpose()) - step.lazyProduct(bent.transpose());
    }
    settings += step;
    gradient = next_gradient;
    if (std::exchange(value, next) - next < 0.005) break;
  }
  return value;
}

Vector fit(const Matrix& rows, const std::vector<double>& values) {
  const Index count = std::min(rows.rows(), most_fitted);
  Matrix some_rows(count, rows.cols());
  std::vector<double> some_values;
  for (Index i = 0; i < count; ++i) {
    some_rows.row(i) = rows.row(i * rows.rows() / count);
    some_values.push_back(values[i * rows.rows() / count]);
  }
  Misfit misfit(some_rows, some_values);
  Vector settings = misfit.prior_centre();
  // The slope towards noise vanishes where there is none, so start with some.
  settings[rows.cols() + log_noise] = -4;
  minimise(misfit, settings);
  return settings;
}

}  // namespace

struct GaussianProcess::Posterior {
  const Space& space;
  Matrix rows;
  Kernel kernel;
  Warp warp;
  Vector alpha;     ///< Of the measured rows, which come first.
  Matrix whitener;  ///< The inverse of the covariance's Cholesky factor.
  // Predictions are the inner loop, so they allocate nothing.
  Array root;
  Array decay;
  Vector covariances;
  Vector whitened;

  void relate_to(const Cell& cell) {
    root.setZero(rows.rows());
    for (Index j = 0; j < rows.cols(); ++j) {
      root +=
          kernel.weights[j] * (rows.col(j).array() - coordinate(space.axes()[j], cell[j])).square().min(1);
    }
    root = root.sqrt();
    decay = (-root).exp();
    covariances = kernel.variance * matern(root, decay);
  }
};

GaussianProcess::GaussianProcess(const Space& space, const Data& data) {
  auto cells = data.cells;
  cells.insert(cells.end(), data.visited.begin(), data.visited.end());
  const Matrix rows = coordinates(space, cells);
  const Index measured = std::ssize(data.cells);
  const Vector settings = fit(rows.topRows(measured), data.values);
  posterior_ = std::make_unique<Posterior>(space, rows, Kernel(settings), Warp(data.values));
  auto& posterior = *posterior_;
  posterior.warp.bend(settings[rows.cols() + warp_power], std::exp(settings[rows.cols() + log_warp_shift]));

  Matrix covariance(rows.rows(), rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    posterior.relate_to(cells[i]);
    covariance.col(i) = posterior.covariances;
    covariance(i, i) += posterior.kernel.noise;
  }
  posterior.whitener =
      Eigen::LLT<Matrix>(covariance).matrixL().solve(Matrix::Identity(rows.rows(), rows.rows()));
  // The leading block of a Cholesky factor is the factor of the leading block.
  const Matrix leading = posterior.whitener.topLeftCorner(measured, measured);
  const Vector whitened = leading * Vector::Map(posterior.warp.warped_values().data(), measured);
  posterior.alpha = leading.transpose() * whitened;
}

GaussianProcess::GaussianProcess(GaussianProcess&& other) noexcept = default;
GaussianProcess::~GaussianProcess() = default;

Belief GaussianProcess::predict(const Cell& cell) const {
  auto& posterior = *posterior_;
  posterior.relate_to(cell);
  posterior.whitened.noalias() = posterior.whitener * posterior.covariances;
  return {posterior.covariances.head(posterior.alpha.size()).dot(posterior.alpha),
          std::sqrt(std::max(posterior.kernel.variance - posterior.whitened.squaredNorm(), 1e-12))};
}

const Warp& GaussianProcess::warp() const { return posterior_->warp; }

}  // namespace troupe::optimize::search
