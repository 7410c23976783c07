"""`fit` on matrix products and LAPACK, where the maths allows it. Gaussian kernels only."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from tests.filters.oracles.kernels import KernelOracle

BLOCK = 256


def solve_positive(matrix, ridge, right):
    matrix[np.diag_indices_from(matrix)] += ridge
    return cho_solve(cho_factor(matrix.T, overwrite_a=True, check_finite=False), right)


def solve_lower(factor, right, trans=0):
    return solve_triangular(factor, right, trans, lower=True, check_finite=False)


def squared_distances(A, B):
    return np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B) - 2 * (A @ B.T)


class KRLS(KernelOracle):
    def fit(self, X, y):
        self.centers = C = X[-self.budget :]
        self.alpha = solve_positive(self.gram(C, C), self.regularization, y[-self.budget :])


class SWKRLS(KRLS):
    """Only the last rows matter."""


class EXKRLS(KernelOracle):
    def fit(self, X, y):
        noise = self.forgetting ** np.arange(1, len(X) + 1)
        power = [1 / self.regularization]
        for level in noise[:-1]:
            power.append(self.state_decay**2 * power[-1] + level * self.process_noise)
        decay = self.state_decay ** np.arange(len(X))
        earlier = (power / decay).astype(self.dtype)
        # Right in the lower triangle, which is all that the factorisation reads.
        K = self.gram(X, X) * earlier * decay[:, None].astype(self.dtype)
        self.centers = X
        self.alpha = solve_positive(K, noise, y) * earlier * self.state_decay ** len(X)


class QKRLS(KernelOracle):
    def fit(self, X, y):
        counts, sums = np.zeros((2, self.budget))
        for start in range(0, len(X), BLOCK):
            block, targets = X[start : start + BLOCK], y[start : start + BLOCK]
            gaps = np.full((len(block), self.budget), np.inf, self.dtype)
            gaps[:, : len(self.centers)] = squared_distances(block, self.centers)
            owner, gap, done = gaps.argmin(axis=1), gaps.min(axis=1), 0
            while done < len(block):
                least = max(self.radius**2, self.far_enough() if self.full else 0)
                i = done + np.append(gap[done:] > least, True).argmax()
                counts += np.bincount(owner[done:i], minlength=self.budget)
                sums += np.bincount(owner[done:i], targets[done:i], self.budget)
                if i < len(block):
                    if self.full:
                        j = min(self.closest[0][::-1], key=counts.item)
                        self.replace_center(j, block[i])
                    else:
                        j = len(self.centers)
                        self.add_center(block[i])
                    counts[j], sums[j] = 1, targets[i]
                    gaps[i:, j] = ((block[i:] - block[i]) ** 2).sum(axis=1)
                    moved = i + np.flatnonzero((owner[i:] == j) | (gaps[i:, j] < gap[i:]))
                    owner[moved], gap[moved] = gaps[moved].argmin(axis=1), gaps[moved].min(axis=1)
                done = i + 1
        counts = counts[: len(self.centers)]
        means = (sums[: len(counts)] / counts).astype(self.dtype)
        K = self.gram(self.centers, self.centers)
        self.alpha = solve_positive(K, self.regularization / counts, means)


class ALDKRLS(KernelOracle):
    """Works on V = K(block, centres) L⁻ᵀ, in which an admission is one more column."""

    radius, coherence = -1.0, np.inf

    def fit(self, X, y):
        self.L = np.zeros((self.budget, self.budget), self.dtype)
        self.state, self.right = np.zeros_like(self.L), np.zeros(self.budget, self.dtype)
        for start in range(0, len(X), BLOCK):
            self.learn_block(y[start : start + BLOCK], *self.project(X[start : start + BLOCK]))
        m = len(self.centers)
        self.alpha = solve_lower(self.L[:m, :m], self.weights(m), trans=1)

    def project(self, block):
        """Admit what qualifies. Returns V, the kernel rows, who was admitted, who is how near."""
        m = len(self.centers)
        V, K = np.zeros((2, len(block), min(self.budget, m + len(block))), self.dtype)
        gaps = squared_distances(block, self.centers)
        K[:, :m] = np.exp(gaps * (-0.5 / self.bandwidth**2))
        V[:, :m] = solve_lower(self.L[:m, :m], K[:, :m].T).T
        delta = 1 + self.regularization - np.einsum("ij,ij->i", V, V)
        delta[0] -= 0 if m else self.regularization
        owner = gaps.argmin(axis=1) if m else np.zeros(len(block), int)
        gap = gaps.min(axis=1, initial=np.inf)
        admitted, i = np.zeros(len(block), bool), 0
        while not self.full and i < len(block):
            novel = (delta[i:] > self.ald_threshold) & (np.sqrt(np.abs(gap[i:])) > self.radius)
            novel &= np.exp(gap[i:] * (-0.5 / self.bandwidth**2)) <= self.coherence
            if not novel.any():
                break
            i += novel.argmax()
            V[i, m], admitted[i] = np.sqrt(delta[i]), True
            self.L[m, : m + 1] = V[i, : m + 1]
            self.add_center(block[i])
            new = ((block[i + 1 :] - block[i]) ** 2).sum(axis=1)
            i += 1
            K[i:, m] = np.exp(new * (-0.5 / self.bandwidth**2))
            V[i:, m] = (K[i:, m] - V[i:, :m] @ self.L[m, :m]) / self.L[m, m]
            delta[i:] -= V[i:, m] ** 2
            owner[i:][new < gap[i:]] = m
            np.minimum(gap[i:], new, out=gap[i:])
            m += 1
        quantized = (np.sqrt(np.abs(gap)) <= self.radius) & ~admitted
        return V[:, :m], K[:, :m], admitted, np.where(quantized, owner, -1)

    def learn_block(self, y, V, K, admitted, owner):
        m = V.shape[1]
        self.state[:m, :m] += V.T @ V
        self.right[:m] += y @ V

    def weights(self, m):
        return solve_positive(self.state[:m, :m].copy(), 0, self.right[:m])


class QALDKRLS(ALDKRLS):
    """A block RLS step: `state` is P, and `right` is β."""

    def normaliser(self, K):
        return 1

    def learn_block(self, y, V, K, admitted, owner):
        m = V.shape[1]
        P, beta = self.state[:m, :m], self.right[:m]
        new = np.arange(m - admitted.sum(), m)
        P[new, new], beta[new] = 1, y[admitted]
        if admitted.all():
            return
        y, V, K, owner = (array[~admitted] for array in (y, V, K, owner))
        true = solve_lower(self.L[:m, :m], V.T, trans=1).T
        A, quantized = true.copy(), np.flatnonzero(owner >= 0)
        A[quantized] = 0
        A[quantized, owner[quantized]] = 1
        AP, identity = A @ P, np.eye(len(y), dtype=self.dtype)
        C = cholesky(identity + AP @ A.T, lower=True, check_finite=False)
        G = solve_lower(C, AP)
        scale = np.diag(C).copy()
        scale *= np.where(owner >= 0, 1, self.normaliser(K))
        gains = G / scale[:, None]
        beta += solve_lower(identity + np.tril(true @ gains.T, -1), y - true @ beta) @ gains
        P -= G.T @ G

    def weights(self, m):
        return solve_lower(self.L[:m, :m], self.right[:m])


class ANSQKRLS(QALDKRLS):
    def normaliser(self, K):
        full = K[:, -1] > 0 if self.full else False  # a row sees no centre admitted after it
        return np.maximum(self.damping + np.sqrt(np.einsum("ij,ij->i", K, K)), full)
