#include "app/rendering/captions.h"
#include "app/rendering/row_columns.h"
#include "app/rendering/text.h"
#include "app/views/common/evaluator.h"
#include "app/views/explore/layout.h"
#include "app/views/registry.h"
#include "tests/support/answers.h"
#include "tests/support/checks.h"
#include "tests/support/claims.h"
#include "tests/support/reference_row.h"

#include <QRegularExpression>

// Property tests: the claims in each generated sentence are parsed, and compared with numbers computed here.

using namespace maskscope;

namespace {

SceneInput createRandomInput(Random& random) {
    SceneInput input;
    input.scene.masking = createRandomMasking(random);
    Source& source = input.scene.source;
    source.kind = pickRandom(random, {SourceKind::Example, SourceKind::ExampleWithWeights, SourceKind::Model,
                                      SourceKind::Random, SourceKind::Imported, SourceKind::Imported});
    const Index keyCount = source.isExample() ? 6 : 3 + random.nextIndex(6);
    source.randomTokenCount = keyCount;
    source.seed = static_cast<std::uint32_t>(random.nextIndex(1'000));
    source.queryCount = source.kind == SourceKind::Model ? 0 : pickRandom<Index>(random, {0, 0, 2, 3});
    input.scene.sentence.ids = createRandomTokens(random, keyCount);
    input.scene.layerIndex = random.nextIndex(4);

    Matrix scores = random.nextNormalMatrix(keyCount, keyCount) * pickRandom(random, {1.0F, 4.0F, 10.0F});
    for (Index count = pickRandom<Index>(random, {0, 1, 3}); count > 0; --count)
        scores.row(random.nextIndex(keyCount)).head(1 + random.nextIndex(keyCount)).setConstant(minusInfinity);
    source.imported.scores = std::make_shared<const Matrix>(scores);
    if (random.nextIndex(6) == 0) {
        const Index queryCount = source.queryCount == 0 ? keyCount : source.queryCount;
        const Mask cells(input.scene.masking.rule, queryCount, keyCount);
        input.scene.masking.rule = createRuleFromMask(
            std::make_shared<const Mask>(cells.withBias(random.nextNormalMatrix(queryCount, keyCount))));
    }
    return input;
}

/// Calls `check` for each row of many random scenes in Explore, until one fails.
void forEachRandomRow(const std::function<void(const Frame&, Index, const QString&)>& check) {
    Evaluator evaluator;
    for (int seed = 0; seed < 400 && !QTest::currentTestFailed(); ++seed) {
        Random random(seed);
        const auto frame = evaluator.evaluate(createRandomInput(random));
        for (Index row = 0; row < frame->getAttention().getQueryCount() && !QTest::currentTestFailed(); ++row)
            check(*frame, row, describeScene(*frame, seed) + translateText(", row %1", row));
    }
}

std::vector<Claim> createEmptyRowClaims(const ReferenceRow& row) {
    return {
        {"No key is visible", [&](const QStringList&) { return row.countVisible() == 0; }},
        {"Every visible score is −∞", [&](const QStringList&) { return row.hasOnlyMinusInfinityVisible(); }},
        {"yet the softmax must share out 1: all of this row's weight lies on hidden tokens",
         [&](const QStringList&) { return std::abs(row.sumHidden(row.weights) - 1) < 1e-9; }},
        {"so the mask wipes out the whole row",
         [&](const QStringList&) { return row.weights.isZero(0) && computeSoftmax(row.masked).sum() > 0.99; }},
        {"Renormalizing would give 0 ÷ 0 = NaN; Maskscope shows zeros",
         [&](const QStringList&) { return row.keptSum == 0; }},
        {"A plain softmax gives 0 ÷ 0 = NaN here; Maskscope shows zeros, as PyTorch's SDPA does",
         [&](const QStringList&) { return (row.masked == -infinity).all(); }},
        {"A hidden score is −∞, and −∞ × 0 is NaN, so the softmax is undefined",
         [&](const QStringList&) { return (row.keep == 0 && row.scores == -infinity).any() && row.weights.hasNaN(); }},
    };
}

std::vector<Claim> createRowClaims(const Frame& frame, const ReferenceRow& row) {
    const auto getFactor = [&] { return 1 / (row.before * row.keep).sum(); };
    const auto isHiddenLabel = [&](const QString& label) {
        for (Index key = 0; key < row.keep.size(); ++key)
            if (row.keep[key] == 0 && quoteToken(frame.keyLabels[key]) == label)
                return true;
        return false;
    };
    const Index hiddenCount = row.keep.size() - row.countVisible();
    std::vector<Claim> claims{
        {"Nothing is hidden from this row", [=](const QStringList&) { return hiddenCount == 0; }},
        {"so its weights are the same before and after", [&](const QStringList&) { return row.growsBy(1); }},
        {"^The # hidden tokens", [=](const QStringList& parts) { return matchesCount(parts[0], hiddenCount); }},
        {"^@ and @",
         [=](const QStringList& parts) {
             return hiddenCount == 2 && isHiddenLabel(parts[0]) && isHiddenLabel(parts[1]);
         }},
        {"^The hidden key #",
         [&, hiddenCount](const QStringList& parts) { return hiddenCount == 1 && row.keep[parts[0].toInt()] == 0; }},
        {"^@", [=](const QStringList& parts) { return hiddenCount == 1 && isHiddenLabel(parts[0]); }},
        {"held % of this row",
         [&](const QStringList& parts) { return matchesPercent(parts[0], row.sumHidden(row.before)); }},
        {"The softmax × the mask throws their weight away, so the row sums to #, and hidden scores still shape the "
         "rest",
         [&](const QStringList& parts) {
             return matchesNumber(parts[0], row.weights.sum()) && row.sumHidden(row.weights) == 0;
         }},
        {R"(A score of 0 hides nothing, because exp\(0\) = 1)",
         [&](const QStringList&) { return (row.keep > 0 || row.masked == 0).all(); }},
        {"A fill of # is too weak",
         [&](const QStringList& parts) { return matchesNumber(parts[0], frame.scene.masking.config.fillValue); }},
        {"% still lies on hidden tokens",
         [&](const QStringList& parts) { return matchesPercent(parts[0], row.sumHidden(row.weights)); }},
        {"The one visible token now takes all of it",
         [&](const QStringList&) { return row.countVisible() == 1 && row.isNormalizedOverVisible(); }},
        {"The # visible tokens now share all of it",
         [&](const QStringList& parts) {
             return matchesCount(parts[0], row.countVisible()) && row.isNormalizedOverVisible();
         }},
        {R"(Masking leaves a sum of #\. Divided by it)",
         [&](const QStringList& parts) { return matchesNumber(parts[0], row.keptSum); }},
        {"Compared with these same scores unmasked", [&](const QStringList&) { return frame.model != nullptr; }},
        {"[Tt]he # visible weights each grow",
         [&, getFactor](const QStringList& parts) {
             return matchesCount(parts[0], row.countVisible()) && row.growsBy(getFactor());
         }},
        {"×#", [=](const QStringList& parts) { return matchesNumber(parts[0], getFactor()) && parts[0] != u"1.00"; }},
        {"by %",
         [&, getFactor](const QStringList& parts) {
             return matchesPercent(parts[0], row.sumHidden(row.before) * getFactor());
         }},
        {"so the row still sums to 1", [&](const QStringList&) { return row.isNormalizedOverVisible(); }},
        {"The mask also adds a bias to the scores", [&](const QStringList&) { return !row.bias.isZero(0); }},
        {"To keep exp in range, the row's maximum, #, is subtracted first",
         [&](const QStringList& parts) { return matchesNumber(parts[0], row.masked.maxCoeff()); }},
    };
    claims.append_range(createEmptyRowClaims(row));
    return claims;
}

/// The rows of every source here are its last tokens, whatever the alignment.
Index getTargetIndex(const Frame& frame, Index row) {
    return frame.getAttention().getKeyCount() - frame.getAttention().getQueryCount() + row + 1;
}

/// A weight under 1e-30 counts neither way, because float32 may round it to 0.
bool isConsistentWithTargetVisibility(const Frame& frame, Index row, bool claimsVisible) {
    const ReferenceRow reference(frame.getAttention(), row);
    const Index targetIndex = getTargetIndex(frame, row);
    if (targetIndex == frame.getAttention().getKeyCount())
        return !claimsVisible;
    return claimsVisible ? reference.keep[targetIndex] > 0 || reference.weights[targetIndex] > 0
                         : reference.keep[targetIndex] == 0 && !(reference.weights[targetIndex] > 1e-30);
}

std::vector<Claim> createPredictionClaims(const Frame& frame, Index index, const ReferenceRow& row) {
    const Index targetIndex = getTargetIndex(frame, index);
    return {
        {"^Row #", [=](const QStringList& parts) { return matchesCount(parts[0], index); }},
        {"is one prediction problem: it",
         [&, index](const QStringList&) { return isConsistentWithTargetVisibility(frame, index, false); }},
        {"may read nothing and", [&](const QStringList&) { return row.countVisible() == 0; }},
        {"may read # tokens? and",
         [&](const QStringList& parts) { return matchesCount(parts[0], row.countVisible()); }},
        {"must predict what comes next",
         [&, targetIndex](const QStringList&) { return targetIndex == frame.keyLabels.size(); }},
        {"must predict @",
         [&, targetIndex](const QStringList& parts) {
             return parts[0] == quoteToken(frame.keyLabels.value(targetIndex));
         }},
        {"and can simply read it: the answer is visible",
         [&, targetIndex](const QStringList&) { return row.keep[targetIndex] > 0; }},
        {"which is hidden but still gets % of its weight",
         [&, targetIndex](const QStringList& parts) {
             return row.keep[targetIndex] == 0 && matchesPercent(parts[0], row.weights[targetIndex]);
         }},
        {R"(The model says @ \(%\))",
         [&, index](const QStringList& parts) {
             Decoder decoder(frame.model);
             decoder.runForward(frame.tokens, frame.scene.masking.rule, frame.scene.masking.config);
             TokenId topToken = 0;
             const double probability =
                 computeSoftmax(decoder.computeRowLogits({index, index + 1}).row(0).cast<double>()).maxCoeff(&topToken);
             return parts[0] == quoteToken(frame.getTokenLabel(topToken)) && matchesPercent(parts[1], probability);
         }},
    };
}

std::vector<Claim> createCellClaims(const Frame& frame, Cell cell, const ReferenceRow& row) {
    const auto matchesWeight = [](const QString& text, double weight) {
        return std::isnan(weight) || matchesNumber(text, weight); // describeRow explains an undefined row
    };
    return {
        {"^Row #(?: @)?",
         [&, cell](const QStringList& parts) {
             const QString& label = frame.queryLabels[cell.row];
             return matchesCount(parts[0], cell.row) &&
                    (parts.size() > 1 ? parts[1] == quoteToken(label) : parts[0] == label);
         }},
        {"(may not read|reads) key #(?: @)?",
         [&, cell](const QStringList& parts) {
             return (parts[0] == u"reads") == (row.keep[cell.key] > 0) && matchesCount(parts[1], cell.key);
         }},
        {"score #, weight # before and # after",
         [&, cell, matchesWeight](const QStringList& parts) {
             return matchesNumber(parts[0], row.scores[cell.key]) && matchesWeight(parts[1], row.before[cell.key]) &&
                    matchesWeight(parts[2], row.weights[cell.key]);
         }},
        {"(sees|should see) # of # tokens",
         [&](const QStringList& parts) {
             const double hiddenWeight = row.sumHidden(row.weights);
             return (parts[0] == u"sees" ? !(hiddenWeight > 1e-30) : hiddenWeight > 0) &&
                    matchesCount(parts[1], row.countVisible()) && matchesCount(parts[2], row.keep.size());
         }},
    };
}

/// Whether replacing the tokens in `range` leaves the next token's logits as they are, to the bit.
bool doesPredictionIgnoreTokens(const Frame& frame, Range range) {
    const auto computeNextLogits = [&](const TokenIds& tokens) {
        Decoder decoder(frame.model);
        decoder.runForward(tokens, frame.scene.masking.rule, frame.scene.masking.config);
        return decoder.computeNextLogits();
    };
    TokenIds variant = frame.tokens;
    std::ranges::fill(std::span(variant).subspan(range.begin, range.size()), 7);
    return computeNextLogits(variant) == computeNextLogits(frame.tokens);
}

std::vector<Claim> createMatrixClaims(const Frame& frame) {
    const Mask& mask = frame.getAttention().getMask();
    const Index lastRow = mask.getQueryCount() - 1;
    Index hiddenRowCount = 0;
    Index minusInfinityRowCount = 0;
    bool isLastKeyRead = false;
    double firstKeyWeight = 0;
    for (Index index = 0; index <= lastRow; ++index) {
        const ReferenceRow row(frame.getAttention(), index);
        hiddenRowCount += row.countVisible() == 0 ? 1 : 0;
        minusInfinityRowCount += row.hasOnlyMinusInfinityVisible() ? 1 : 0;
        firstKeyWeight += index > 0 ? row.weights[0] / static_cast<double>(lastRow) : 0;
        isLastKeyRead = isLastKeyRead || row.weights[mask.getKeyCount() - 1] > 0;
    }
    return {
        {"# rows? ha(?:s|ve) no visible key",
         [=](const QStringList& parts) { return matchesCount(parts[0], hiddenRowCount); }},
        {"In # rows?, every visible score is −∞",
         [=](const QStringList& parts) { return matchesCount(parts[0], minusInfinityRowCount); }},
        {"This mask hides the newest token from itself",
         [&, lastRow](const QStringList&) { return !mask.isVisible(lastRow, lastRow); }},
        {"only its query and residual stream affect the prediction",
         [=](const QStringList&) { return !isLastKeyRead; }},
        {"The mask treats row 0 as position 0, but its token, @, is at position #",
         [&](const QStringList& parts) {
             return mask.getQueryPosition(0) == 0 && parts[0] == quoteToken(frame.keyLabels.value(parts[1].toInt())) &&
                    parts[0] == quoteToken(frame.queryLabels[0]);
         }},
        {"The last row sees only itself, so the prediction ignores every earlier word",
         [&, lastRow](const QStringList&) { return doesPredictionIgnoreTokens(frame, {0, lastRow}); }},
        {"Later rows give the first token # on average: an attention sink. A softmax sums to 1 even with nothing to "
         "read",
         [=](const QStringList& parts) { return firstKeyWeight > 0.5 && matchesNumber(parts[0], firstKeyWeight); }},
        {"Past layer 0, “before” changes with the mask too: the layers below already ran under it",
         [&](const QStringList&) { return frame.model && frame.scene.layerIndex > 0; }},
        {"In layer 0 the last row is the same under none and tril: it has no future to hide",
         [&](const QStringList&) { return frame.model && frame.scene.layerIndex == 0; }},
    };
}

} // namespace

class StatementsTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void describeRowMatchesReference() {
        ClaimChecker checker;
        forEachRandomRow([&](const Frame& frame, Index row, const QString& context) {
            const ReferenceRow reference(frame.getAttention(), row);
            checker.checkText(describeRow(frame, {frame.getAttention(), row}), createRowClaims(frame, reference),
                              context);
        });
        QCOMPARE(checker.getUnusedPatterns(), "");
    }

    void describePredictionTaskNamesTargetToken() {
        ClaimChecker checker;
        forEachRandomRow([&](const Frame& frame, Index row, const QString& context) {
            const ReferenceRow reference(frame.getAttention(), row);
            QCOMPARE(frame.keyLabels[frame.firstQueryIndex + row], frame.queryLabels[row]);
            checker.checkText(describePredictionTask(frame, row), createPredictionClaims(frame, row, reference),
                              context);
        });
        QCOMPARE(checker.getUnusedPatterns(), "");
    }

    void cellAndMatrixCaptionsMatchReference() {
        ClaimChecker checker;
        forEachRandomRow([&](const Frame& frame, Index row, const QString& context) {
            const ReferenceRow reference(frame.getAttention(), row);
            const Cell cell{row, 2 * row % frame.getAttention().getKeyCount()};
            for (const QString& text :
                 {describeCell(frame, cell), formatRowSubtitle(frame, {frame.getAttention(), row})})
                checker.checkText(text, createCellClaims(frame, cell, reference), context);
            if (row > 0)
                return;
            for (const QString& text : {dynamic_cast<const Layout&>(getView(defaultLayoutId)).describeEdgeCase(frame),
                                        requireAnswer("empty-rows", frame, {}).explanation})
                checker.checkText(text, createMatrixClaims(frame), context);
        });
        QCOMPARE(checker.getUnusedPatterns(), "");
    }

    void rowTableColumnsFollowFromEachOther() {
        forEachRandomRow([](const Frame& frame, Index index, const QString& context) {
            const SoftmaxRowTrace row(frame.getAttention(), index);
            const ReferenceRow reference(frame.getAttention(), index);
            if (!(reference.weights.sum() > 0))
                return; // describeRow explains these
            // Each column is derived from the previous one, as a student would derive it.
            DoubleArray expected;
            const QList<QStringList> table =
                formatRowTable(row, frame.getAttention().getMaskingConfig(), frame.keyLabels);
            for (qsizetype column = 1; column < table[0].size() - 1; ++column) {
                const QString& name = table[0][column];
                if (name == u"score")
                    expected = reference.scores;
                else if (name == u"+bias")
                    expected += reference.bias;
                else if (name == u"masked")
                    expected = reference.masked;
                else if (name == u"exp")
                    expected = expected.unaryExpr([&](double value) { return std::exp(value - row.shift); });
                else if (name == u"×mask" ||
                         (name == u"weight" && frame.getAttention().getMaskingConfig().method == MaskingMethod::After))
                    expected *= reference.keep;
                else
                    expected /= expected.sum();
                const DoubleArray& shown = name == u"+bias" ? reference.bias : expected;
                for (Index key = 0; key < shown.size(); ++key)
                    QVERIFY2(matchesNumber(table[key + 1][column], shown[key]), qUtf8Printable(name + ", " + context));
                QVERIFY(table.last()[column].isEmpty() || matchesNumber(table.last()[column], expected.sum()));
            }
            QVERIFY2(expected.isApprox(reference.weights, 1e-9), qUtf8Printable(context));
        });
    }

    void describeContextListsLargestTerms() {
        forEachRandomRow([](const Frame& frame, Index index, const QString& context) {
            if (!frame.getAttention().getScores().hasValues())
                return;
            const SoftmaxRowTrace row(frame.getAttention(), index);
            DoubleArray weights = ReferenceRow(frame.getAttention(), index).weights;
            const Vector expected =
                weights.cast<float>().matrix().transpose() * frame.getAttention().getScores().getValues();
            const QString line = describeContext(frame, row);
            const QByteArray message = (line + " for " + context).toUtf8();
            static const QRegularExpression termPattern("([^ ]+)×(“[^”]*”)");
            Index termCount = 0;
            for (const QRegularExpressionMatch& term : termPattern.globalMatch(line)) {
                const double maxWeight = weights.maxCoeff();
                Index key = 0;
                while (key < weights.size() &&
                       (quoteToken(frame.keyLabels[key]) != term.captured(2) || weights[key] < maxWeight * 0.9999))
                    ++key;
                QVERIFY2(key < weights.size() && matchesNumber(term.captured(1), maxWeight), message);
                weights[key] = 0;
                ++termCount;
            }
            static const QRegularExpression omittedPattern(R"((\d+) more =)");
            QCOMPARE(termCount + omittedPattern.match(line).captured(1).toInt(), (row.weights.array() != 0).count());
            const QStringList components = line.section(u'[', -1).chopped(1).split(",\u00A0");
            for (Index component = 0; component < std::min<Index>(3, expected.size()); ++component)
                QVERIFY2(std::abs(QString(components[component]).replace(u'−', u'-').toDouble() - expected[component]) <
                             0.0051,
                         message);
        });
    }

    void rowAnswersMatchReference() {
        forEachRandomRow([](const Frame& frame, Index index, const QString& context) {
            const ReferenceRow row(frame.getAttention(), index);
            const Index key = index % row.weights.size();
            const auto getAnswer = [&](const QString& typeId) {
                return requireAnswer(typeId, frame, {.selectedCell = {index, key}});
            };
            const QByteArray message = context.toUtf8();
            QVERIFY2(isConsistentWithTargetVisibility(frame, index, getAnswer("sees-answer").correctChoiceIndex == 0),
                     message);
            QCOMPARE(getAnswer("row-sum").isKnown, !row.weights.hasNaN());
            if (row.weights.hasNaN())
                return;
            for (const auto& [typeId, expected] :
                 {std::pair("row-sum", row.weights.sum()), {"hidden-weight", row.sumHidden(row.weights)}}) {
                QVERIFY2(std::abs(getAnswer(typeId).number.value_or(infinity) - expected) < 1e-4, message);
                QVERIFY2(matchesNumber(getAnswer(typeId).explanation.section(". ", 0, 0), expected), message);
            }
            const QStringList words = getAnswer("weight").explanation.split(u' ');
            QVERIFY2(matchesNumber(words[2], row.before[key]) && matchesNumber(words[6], row.weights[key]), message);
            const double change = row.weights[key] - row.before[key];
            const QString direction = getAnswer("weight-change").explanation.section(u':', 0, 0);
            if (std::abs(change) > 1e-4 * row.before[key] + 1e-30)
                QCOMPARE(direction, change > 0 ? "It grows" : "It shrinks");
            else if (change == 0)
                QCOMPARE(direction, "It stays");
        });
    }
};

QTEST_MAIN(StatementsTest)
#include "statements_test.moc"
