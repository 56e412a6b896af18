#include "core/formats/nd_array.h"

#include "core/base/limits.h"
#include "core/formats/number_text.h"

#include <QSet>

#include <algorithm>

namespace maskscope {
namespace {

/// The axes left after squeezing; the last two are the matrix. A negative axis is an added one of length 1.
QList<qsizetype> getSqueezedAxes(const Shape& shape, ShapeHint shapeHint) {
    QList<qsizetype> axes;
    for (qsizetype axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] != 1)
            axes.append(axis);
    const qsizetype lastAxis = shape.size() - 1;
    if (axes.size() < 2)
        return {!axes.isEmpty() && axes[0] != lastAxis ? axes[0] : lastAxis - 1, lastAxis};
    // [batch, heads, 1, keys] is one query for each head, not a matrix of heads × keys.
    const bool isSquare = shape[axes[axes.size() - 2]] == shape[axes.last()];
    if (shapeHint == ShapeHint::PreferSquare && !isSquare && shape[lastAxis - 1] == 1 && axes.last() == lastAxis)
        axes.insert(axes.size() - 1, lastAxis - 1);
    return axes;
}

} // namespace

QString formatShape(const Shape& shape) {
    return u'[' + joinIntegers(shape) + u']';
}

Shape NdArray::getBatchShape(ShapeHint shapeHint) const {
    Shape batchShape;
    if (!dtypeError.isEmpty())
        return batchShape; // the dtype error is reported before an index is requested
    const QList<qsizetype> axes = getSqueezedAxes(shape, shapeHint);
    for (const qsizetype axis : axes.first(axes.size() - 2))
        batchShape.append(shape[axis]);
    return batchShape;
}

StridedMatrix NdArray::sliceMatrix(const Shape& indices, ShapeHint shapeHint) const {
    if (!dtypeError.isEmpty())
        throw Error(dtypeError);
    StridedMatrix matrix = storage;
    if (!name.isEmpty())
        matrix.name += u':' + name;
    const Shape batchShape = getBatchShape(shapeHint);
    if (shape.contains(0))
        throwError("%1 is empty: its shape is %2.", matrix.name, formatShape(shape));
    if (!std::ranges::equal(indices, batchShape,
                            [](Index index, Index length) { return 0 <= index && index < length; }))
        throwError("The index %3 is invalid for %1, which has the shape %2. It takes %4, each counted from 0.",
                   matrix.name, formatShape(shape), formatShape(indices),
                   formatCount("%n indices", "1 index", batchShape.size()));

    const auto getStride = [this](qsizetype axis) {
        if (axis < 0)
            return Index{1};
        const Shape innerShape = isFortranOrder ? shape.first(axis) : shape.sliced(axis + 1);
        return std::ranges::fold_left(innerShape, Index{1}, std::multiplies());
    };
    const QList<qsizetype> axes = getSqueezedAxes(shape, shapeHint);
    Index offset = 0;
    for (qsizetype batchAxis = 0; batchAxis < indices.size(); ++batchAxis)
        offset += indices[batchAxis] * getStride(axes[batchAxis]);
    matrix.data = {storage.data, storage.data.get() + offset * storage.elementFormat.byteCount};
    matrix.sourceRank = shape.size();
    matrix.rowCount = shape.value(axes[indices.size()], 1);
    matrix.columnCount = shape.value(axes.last(), 1);
    matrix.rowStride = getStride(axes[indices.size()]);
    matrix.columnStride = getStride(axes.last());
    if (!indices.isEmpty())
        matrix.name += formatShape(indices);
    if (std::max(matrix.rowCount, matrix.columnCount) > maxTokens)
        throwError("%1 is %2 × %3; the limit is %4 rows or columns.", matrix.name, formatInteger(matrix.rowCount),
                   formatInteger(matrix.columnCount), formatInteger(maxTokens));
    return matrix;
}

void assignUniqueNames(std::vector<NdArray>& arrays) {
    QSet<QString> usedNames;
    for (Index index = 0; index < std::ssize(arrays); ++index) {
        QString& name = arrays[index].name;
        if (arrays.size() == 1)
            name.clear();
        else if (name.isEmpty() || usedNames.contains(name))
            name = QString::number(index);
        usedNames.insert(name);
    }
}

} // namespace maskscope
