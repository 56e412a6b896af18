#include "core/formats/python_snippet.h"

#include "core/base/limits.h"
#include "core/formats/number_text.h"

#include <QStringList>

#include <set>

namespace maskscope {
namespace {

/// Python that assigns `bytes` to the variable `data`.
QStringList embedBytes(std::span<const std::byte> bytes) {
    constexpr qsizetype lengthPrefixSize = 4; // qCompress puts it before the zlib stream
    constexpr qsizetype lineLength = 76;
    const QByteArray base64 =
        qCompress(reinterpret_cast<const uchar*>(bytes.data()), std::ssize(bytes)).mid(lengthPrefixSize).toBase64();
    QStringList lines{R"(data = zlib.decompress(base64.b64decode(""")"};
    for (qsizetype offset = 0; offset < base64.size(); offset += lineLength)
        lines << QString::fromLatin1(base64.mid(offset, lineLength));
    return lines << R"py(""")))py";
}

class PythonSnippetWriter {
    using enum CodegenTarget;
    using enum MaskingMethod;

public:
    PythonSnippetWriter(CodegenTarget target, const MaskRule& rule, const Attention& attention, Index maxEmbeddedBytes)
        : target_(target), rule_(rule), mask_(attention.getMask()), config_(attention.getMaskingConfig()),
          maxEmbeddedBytes_(maxEmbeddedBytes) {
        if (config_.isExact() || config_.method == AfterRenormalize)
            for (const Index row : attention.findEmptyRows())
                emptyRowCauses_.insert(attention.findEmptyRowCause(row));
        const QString assignment = target == NumPy ? "block[%1, %2] = " : "keep[%1, %2] = ";
        for (const auto& [cell, visible] : rule.cellOverrides)
            if (cell.row < rowCount_ && cell.key < keyCount_)
                cellOverrides_ << assignment.arg(cell.row).arg(cell.key) +
                                      (visible == (target != NumPy) ? "True" : "False");
    }

    QString writeScript() {
        const bool decodesData = isImported() && (!listsCells() || (mask_.hasBias() && !listsBias()));
        if (decodesData)
            lines_ << "import base64" << "import zlib";
        if (decodesData || target_ == NumPy)
            lines_ << "import numpy as np";
        if (target_ != NumPy)
            lines_ << "import torch";
        if (target_ == Sdpa)
            lines_ << "import torch.nn.functional as F";
        if (target_ == Flex)
            lines_ << "import torch.nn.attention.flex_attention as flex";
        lines_ << "" << QStringLiteral("rows, n = %1, %2").arg(rowCount_).arg(keyCount_);
        switch (target_) {
        case PyTorch: writePyTorch(); break;
        case NumPy: writeNumPy(); break;
        case Sdpa: writeSdpa(); break;
        case Flex: writeFlex(); break;
        }
        return lines_.join(u'\n') + u'\n';
    }

private:
    [[nodiscard]] QString formatCondition() const {
        return formatPythonCondition(rule_.expression.getRoot(), keyCount_, mask_.getQueryPosition(0) < 0);
    }
    [[nodiscard]] QString formatFillValue() const {
        if (config_.fillValue == minusInfinity)
            return u'-' + library_ + ".inf";
        // As a Python float, the shortest decimal form of a float32 limit exceeds that limit, which PyTorch rejects.
        if (std::abs(config_.fillValue) == std::numeric_limits<float>::max())
            return QStringLiteral("%1.finfo(%1.float32).%2").arg(library_, config_.fillValue < 0 ? "min" : "max");
        return formatRoundTrip(config_.fillValue);
    }
    [[nodiscard]] QString formatQueryOffset() const { return mask_.getQueryPosition(0) != 0 ? " + n - rows" : ""; }
    /// A triangle's offset as tril and triu count it, from the top left.
    [[nodiscard]] std::int64_t getDiagonalOffset(const Triangle& triangle) const {
        return std::clamp<std::int64_t>(triangle.offset, -4 * maxTokens, 4 * maxTokens) + mask_.getQueryPosition(0);
    }

    void writeCondition() {
        lines_ << "q = " + library_ + ".arange(rows)[:, None]" + formatQueryOffset()
               << "k = " + library_ + ".arange(n)[None, :]" << "keep = " + formatCondition();
    }

    [[nodiscard]] bool isImported() const { return rule_.expression.getRoot().containsOp(Op::Imported); }

    [[nodiscard]] bool listsCells() const { return std::max(rowCount_, keyCount_) <= 128; }
    [[nodiscard]] bool listsBias() const { return std::max(rowCount_, keyCount_) <= 16; }

    /// An imported mask has no formula, so its cells are listed, or compressed if they are too many to read. Its own
    /// file cannot be loaded, as it may be a block mask, or have another shape.
    void writeCells() {
        if (listsCells()) {
            lines_ << "cells = [";
            for (Index row = 0; row < rowCount_; ++row) {
                QString cells;
                for (Index key = 0; key < keyCount_; ++key)
                    cells += mask_.isVisible(row, key) ? u'1' : u'0';
                lines_ << "    \"" + cells + "\",";
            }
            lines_ << "]" << "keep = " + arrayConstructor_ + "([[c == \"1\" for c in r] for r in cells])";
        } else if (const auto bytes = std::as_bytes(mask_.getWords()); std::ssize(bytes) <= maxEmbeddedBytes_) {
            lines_ << embedBytes(bytes) << "bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder=\"little\")"
                   << "keep = " + arrayConstructor_ + "(bits.reshape(rows, -1)[:, :n] == 1)";
        } else {
            lines_ << "# Too large to write here. Export the mask from Maskscope as exported_keep.npy."
                   << "keep = " + arrayConstructor_ + "(np.load(\"exported_keep.npy\"))";
        }
    }

    void writeBias() {
        lines_ << "" << "# The visible values of the additive mask";
        if (listsBias()) {
            lines_ << "bias = " + arrayConstructor_ + "([";
            for (Index row = 0; row < rowCount_; ++row) {
                QStringList values;
                for (Index key = 0; key < keyCount_; ++key)
                    values << formatRoundTrip(mask_.getBias(row, key));
                lines_ << "    [" + values.join(", ") + "],";
            }
            lines_ << "], dtype=" + library_ + ".float32)";
        } else if (rowCount_ * keyCount_ * Index{sizeof(float)} <= maxEmbeddedBytes_) {
            const Matrix bias = mask_.copyBias();
            lines_ << embedBytes(std::as_bytes(std::span(bias.data(), bias.size())))
                   << "bias = " + arrayConstructor_ + "(np.frombuffer(data, np.float32).reshape(rows, n))";
        } else {
            lines_ << "# Too large to write here. Save them as bias.npy: rows x n, float32, 0 where hidden."
                   << "bias = " + arrayConstructor_ + "(np.load(\"bias.npy\"))";
        }
    }

    void writeBiasedScores() {
        if (!mask_.hasBias())
            return;
        writeBias();
        lines_ << "scores = scores + bias";
    }

    void writeKeep() {
        lines_ << "" << "# True = visible";
        if (isImported()) {
            writeCells();
        } else if (const auto triangle = rule_.expression.getTriangle()) {
            const Triangle fromTopLeft{triangle->isLower, getDiagonalOffset(*triangle)};
            lines_ << "keep = torch.ones(rows, n).bool()"
                   << "keep = keep." + fromTopLeft.toString() + (fromTopLeft.offset == 0 ? "()" : "");
        } else {
            writeCondition();
            lines_ << "keep = keep.expand(rows, n).clone()";
        }
        lines_ << cellOverrides_;
    }

    void writePyTorch() {
        lines_ << "scores = torch.randn(rows, n)  # yours";
        writeKeep();
        writeBiasedScores();
        if (config_.method == Fill)
            lines_ << "masked = scores.masked_fill(" << "    ~keep, " + formatFillValue() + u')';
        else if (config_.method == Add)
            lines_ << "masked = scores + torch.where(keep, 0.0, " + formatFillValue() + u')';
        else if (config_.method == Multiply)
            lines_ << "masked = scores * keep  # a mistake";
        if (config_.masksAfterSoftmax())
            lines_ << "weights = scores.softmax(dim=-1) * keep" + afterSoftmaxComment_;
        else
            lines_ << "weights = masked.softmax(dim=-1)";
        if (config_.method == AfterRenormalize)
            lines_ << "weights /= weights.sum(-1, keepdim=True)";
        if (emptyRowCauses_.contains(EmptyRowCause::MinusInfinityScores))
            lines_ << "keep = keep & (scores > -torch.inf)";
        if (!emptyRowCauses_.empty())
            lines_ << "weights[~keep.any(-1)] = 0  # NaN otherwise";
    }

    void writeNumPy() {
        lines_ << "scores = np.random.randn(rows, n)  # yours"
               << "" << (isImported() ? "# True = visible" : "# True = blocked");
        if (isImported()) {
            writeCells();
            lines_ << "block = ~keep";
        } else if (const auto triangle = rule_.expression.getTriangle()) {
            const std::int64_t diagonal = getDiagonalOffset(*triangle) + (triangle->isLower ? 1 : -1);
            lines_ << "ones = np.ones((rows, n), bool)"
                   << QString("block = np.%1(ones, k=%2)").arg(triangle->isLower ? "triu" : "tril").arg(diagonal);
        } else {
            writeCondition();
            lines_ << "block = ~np.broadcast_to(keep, (rows, n))";
        }
        lines_ << cellOverrides_;
        writeBiasedScores();
        if (emptyRowCauses_.contains(EmptyRowCause::MinusInfinityScores))
            lines_ << "block = block | (scores == -np.inf)";
        if (config_.method == Fill)
            lines_ << "scores = np.where(block, " + formatFillValue() + ", scores)";
        else if (config_.method == Add)
            lines_ << "scores = np.where(block, scores + " + formatFillValue() + ", scores)";
        else if (config_.method == Multiply)
            lines_ << "scores = scores * ~block  # a mistake";
        lines_ << "peak = scores.max(-1, keepdims=True)"
               << "exps = np.exp(scores - peak)"
               << "sums = exps.sum(-1, keepdims=True)"
               << "weights = exps / sums";
        if (config_.masksAfterSoftmax())
            lines_ << "weights *= ~block" + afterSoftmaxComment_;
        if (config_.method == AfterRenormalize)
            lines_ << "weights /= weights.sum(-1, keepdims=True)";
        if (!emptyRowCauses_.empty())
            lines_ << "weights[block.all(-1)] = 0  # NaN otherwise";
    }

    void writeVectors() {
        lines_ << "Q = torch.randn(1, 1, rows, 16)  # yours"
               << "K, V = torch.randn(2, 1, 1, n, 16)  # yours";
        if (!config_.isExact())
            lines_ << "" << "# Hides with -inf, not with the chosen method.";
    }

    void writeSdpa() {
        writeVectors();
        const auto triangle = rule_.expression.getTriangle();
        const bool usesIsCausal =
            triangle && triangle->isLower && getDiagonalOffset(*triangle) == 0 && cellOverrides_.isEmpty();
        if (usesIsCausal)
            lines_ << "";
        else
            writeKeep();
        QString argument = usesIsCausal ? "is_causal=True" : "attn_mask=keep";
        if (mask_.hasBias()) {
            writeBias();
            lines_ << "additive = bias.masked_fill(~keep, -torch.inf)";
            argument = "attn_mask=additive";
        }
        lines_ << "context = F.scaled_dot_product_attention(" << "    Q, K, V, " + argument + u')';
    }

    void writeFlex() {
        writeVectors();
        if (!cellOverrides_.isEmpty() || isImported()) {
            writeKeep();
            lines_ << "" << "def mask_mod(b, h, q, k):" << "    return keep[q, k]";
        } else {
            lines_ << "" << "def mask_mod(b, h, q, k):  # True = visible";
            if (!formatQueryOffset().isEmpty())
                lines_ << "    q = q" + formatQueryOffset();
            lines_ << "    return " + formatCondition();
        }
        if (mask_.hasBias()) {
            writeBias();
            lines_ << "" << "def score_mod(score, b, h, q, k):" << "    return score + bias[q, k]";
        }
        lines_ << "" << "mask = flex.create_block_mask("
               << "    mask_mod, 1, 1, rows, n, Q.device)"
               << "context = flex.flex_attention("
               << (mask_.hasBias() ? "    Q, K, V, score_mod, block_mask=mask)" : "    Q, K, V, block_mask=mask)");
    }

    CodegenTarget target_;
    const MaskRule& rule_;
    const Mask& mask_;
    Index rowCount_ = mask_.getQueryCount();
    Index keyCount_ = mask_.getKeyCount();
    MaskingConfig config_;
    QString library_ = target_ == NumPy ? "np" : "torch";
    QString arrayConstructor_ = target_ == NumPy ? "np.array" : "torch.tensor";
    QString afterSoftmaxComment_ = config_.method == After ? "  # a mistake" : "";
    Index maxEmbeddedBytes_;
    std::set<std::optional<EmptyRowCause>> emptyRowCauses_; ///< of the rows that the script must set to zero

    QStringList cellOverrides_;
    QStringList lines_;
};

} // namespace

QString generatePythonSnippet(CodegenTarget target, const MaskRule& rule, const Attention& attention,
                              Index maxEmbeddedBytes) {
    return PythonSnippetWriter(target, rule, attention, maxEmbeddedBytes).writeScript();
}

} // namespace maskscope
