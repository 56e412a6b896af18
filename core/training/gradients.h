#pragma once

#include "core/model/weights.h"

namespace maskscope {

/// One gradient tensor for each parameter, in the layout of the parameter's storage. Initially zero.
class Gradients {
public:
    /// Each of `parameters` must have its own, allocated target.
    explicit Gradients(std::span<const ParameterBinding> parameters) {
        for (const ParameterBinding& parameter : parameters)
            entries_.push_back({parameter.target, {parameter.rowCount, parameter.columns.size()}});
    }

    [[nodiscard]] auto& operator[](this auto& self, const WeightMatrix& parameter) {
        return std::ranges::find(self.entries_, &parameter, &Entry::parameter)->gradient;
    }

    void setZero() {
        for (Entry& entry : entries_)
            entry.gradient.getFlatArray().setZero();
    }

    /// `other` must belong to the same model.
    void operator+=(const Gradients& other) {
        for (Entry& entry : entries_)
            entry.gradient.getFlatArray() += other[*entry.parameter].getFlatArray();
    }

    /// The L2 norm over all tensors.
    [[nodiscard]] float computeNorm() const {
        float squaredNorm = 0;
        for (const Entry& entry : entries_)
            squaredNorm += entry.gradient.getFlatArray().square().sum();
        return std::sqrt(squaredNorm);
    }

private:
    struct Entry {
        const WeightMatrix* parameter;
        PackedMatrix gradient;
    };

    std::vector<Entry> entries_;
};

} // namespace maskscope
