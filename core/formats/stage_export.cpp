#include "core/formats/stage_export.h"

#include "core/base/parallel.h"
#include "core/formats/number_text.h"
#include "core/formats/numpy.h"

namespace maskscope {

void writeNpy(QIODevice& file, const Attention& attention, Stage stage, Range rows, const CancelToken& cancel) {
    forEachRowChunk(attention, stage, rows, [&](Index firstRow, const Matrix& chunk) {
        cancel.throwIfCancelled();
        cancel.reportProgress(tr("Exporting"), firstRow - rows.begin, rows.size());
        if (firstRow == rows.begin)
            file.write(createNpyHeader(stage == Stage::Mask ? "|b1" : "<f4", rows.size(), chunk.cols()));
        if (stage == Stage::Mask)
            file.write(chunk.cast<char>().eval().data(), chunk.size());
        else
            file.write(reinterpret_cast<const char*>(chunk.data()), chunk.size() * qint64{sizeof(float)});
    });
}

void writeCsv(QIODevice& file, const Attention& attention, Stage stage, Range rows, const CancelToken& cancel) {
    forEachRowChunk(attention, stage, rows, [&](Index firstRow, const Matrix& chunk) {
        cancel.throwIfCancelled();
        cancel.reportProgress(tr("Exporting"), firstRow - rows.begin, rows.size());
        std::vector<QByteArray> lines(chunk.rows());
        parallelFor(chunk.rows(), 8, 40 * static_cast<double>(chunk.size()), [&](Range chunkRows) {
            for (Index row = chunkRows.begin; row < chunkRows.end; ++row) {
                for (const float value : getRowSpan(chunk, row)) {
                    appendNumber(lines[row], value);
                    lines[row] += ',';
                }
                lines[row].back() = '\n';
            }
        });
        for (const QByteArray& line : lines)
            file.write(line);
    });
}

} // namespace maskscope
