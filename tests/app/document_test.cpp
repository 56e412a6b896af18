#include "app/document/document.h"
#include "app/document/lesson.h"
#include "app/lessons/lesson_edits.h"
#include "app/views/check/check_settings.h"
#include "app/views/common/shown_scene.h"
#include "app/views/generate/generate_settings.h"
#include "tests/support/checks.h"

#include <QSignalSpy>

using namespace maskscope;

namespace {

Document::Edit createMaskEdit(const QString& expression) {
    return [=](DocumentState& state) { setMaskExpression(state.scene, expression); };
}

/// One import of each kind, none of which Explore's worked example shows.
DocumentState createSceneWithUnusedImports() {
    DocumentState state;
    state.scene.source.imported =
        ImportedSource::fromScores(StridedMatrix::fromMatrix(Matrix::Ones(2, 2), "scores.csv"));
    state.scene.viewSettings.edit<CheckSettings>().matrix =
        std::make_shared<const StridedMatrix>(StridedMatrix::fromMatrix(Matrix::Ones(2, 2), "mask.npy"));
    state.scene.training.corpus = std::make_shared<const QString>("private text");
    state.scene.training.corpusName = "diary.txt";
    state.scene.masking.rule.imported = shareMask(Mask("triu", 2, 2));
    return state;
}

} // namespace

class DocumentTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void applyEditCommitsASceneThatCannotBeEvaluated() {
        Document document;
        QVERIFY(document.applyEdit("mask", createMaskEdit("k % q == 0")));
        QCOMPARE(document.getState().scene.masking.rule.expression.getText(), "k % q == 0");
        QVERIFY(document.isModified());
        document.undo();
        QVERIFY(document.getState().scene == Scene() && !document.isModified());
    }

    void applyEditRejectsSyntaxAndRangeErrors() {
        Document document;
        const QSignalSpy changes(&document, &Document::stateChanged);
        const QSignalSpy rejections(&document, &Document::editRejected);
        QVERIFY(!document.applyEdit("mask", createMaskEdit("k <")));
        QVERIFY(!document.applyEdit("top-p", [](DocumentState& state) {
            state.scene.viewSettings.edit<GenerateSettings>().sampling.topP = 2;
        }));
        CHECK_CONTAINS(rejections.at(0).at(0).value<ErrorInfo>().message, "ends too early");
        CHECK_CONTAINS(rejections.at(1).at(0).value<ErrorInfo>().message, "Top-p");
        QVERIFY(document.getState().scene == Scene() && changes.isEmpty() && !document.getUndoStack().canUndo());
    }

    void applyEditAcceptsEditsToASceneThatIsAlreadyOutOfRange() {
        DocumentState state;
        state.scene.viewSettings.edit<GenerateSettings>().sampling.topP = 2;
        QVERIFY(Document(state).applyEdit("flip", flipTriangle));
    }

    void editsMergeUntilANavigation() {
        Document document;
        for (const char* expression : {"window(2)", "window(3)"})
            document.applyEdit("mask", createMaskEdit(expression), this);
        QCOMPARE(document.getUndoStack().count(), 1);
        document.navigate([](Navigation& navigation) { navigation.layoutId = "arcs"; });
        document.applyEdit("mask", createMaskEdit("window(4)"), this);
        QCOMPARE(document.getUndoStack().count(), 2);
    }

    void editAfterASaveIsItsOwnUndoStep() {
        Document document;
        document.applyEdit("mask", createMaskEdit("window(2)"), this);
        document.setModified(false);
        document.applyEdit("mask", createMaskEdit("window(3)"), this);
        QVERIFY(document.isModified());
        document.undo();
        QVERIFY(document.getState().scene.masking.rule.expression.getText() == "window(2)" && !document.isModified());
    }

    void captureStepKeepsOnlyWhatIsShown() {
        DocumentState state = createSceneWithUnusedImports();
        state.scene.modelName = "/private/model";
        state.scene.viewSettings.edit<GenerateSettings>().prompt = {"private prompt"};
        captureStep(state, {});
        QCOMPARE(state.lesson.getStep()->snapshot, Snapshot());
        QVERIFY(!differsFromStep(state));
        QCOMPARE(findUncapturedEdits(state), UncapturedEdits::OtherViews);
    }

    void removeUnusedImportsKeepsWhatAnyStepShows() {
        DocumentState state = createSceneWithUnusedImports();
        QCOMPARE(listUnusedImports(state), (QStringList{"an imported mask", "scores.csv", "mask.npy", "diary.txt"}));
        state.navigation.viewId = checkViewId;
        captureStep(state, {});
        state.navigation.viewId = exploreViewId;
        // As in format version 1, whose steps hold whole scenes.
        editLesson(state.lesson, [](Lesson& lesson) { lesson.steps.emplace_back(); });
        editLesson(state.lesson, [&](Lesson& lesson) { lesson.steps[1].snapshot.scene.source = state.scene.source; });
        removeUnusedImports(state);
        QCOMPARE(listUnusedImports(state), QStringList());
        QVERIFY(state.scene.viewSettings.get<CheckSettings>().matrix &&
                state.lesson.content->steps[0].snapshot.scene.viewSettings.get<CheckSettings>().matrix);
        QVERIFY(!state.scene.source.imported.scores &&
                !state.lesson.content->steps[1].snapshot.scene.source.imported.scores);
        QVERIFY(!state.scene.training.corpus && !state.scene.masking.rule.imported);
    }

    void generatedTokensRecordTheirMask() {
        DocumentState state;
        state.scene.viewSettings.edit<GenerateSettings>().appendToken(1, state.scene.masking);
        const DocumentState afterOneToken = state;
        flipTriangle(state.scene);
        state.scene.viewSettings.edit<GenerateSettings>().appendToken(2, state.scene.masking);
        QCOMPARE(getGenerationMasking(state.scene, 0).rule.expression.getText(), "tril");
        QCOMPARE(getGenerationMasking(state.scene, 1).rule.expression.getText(), "triu");
        state.scene.viewSettings.edit<GenerateSettings>().truncateTokens(1);
        QCOMPARE(state.scene.viewSettings.get<GenerateSettings>().spans,
                 afterOneToken.scene.viewSettings.get<GenerateSettings>().spans);
    }

    void setSentencePreservesUnchangedEmbeddings() {
        const Matrix original = *ExampleSource().embeddings;
        ExampleSource example;
        example.setSentence("Your long journey starts with one step");
        CHECK_CLOSE(example.embeddings->topRows(1), original.topRows(1), 0);
        CHECK_CLOSE(example.embeddings->bottomRows(5), original.bottomRows(5), 0);
        example.setSentence("Your trip starts with one step");
        CHECK_CLOSE(example.embeddings->bottomRows(4), original.bottomRows(4), 0);
    }
};

QTEST_GUILESS_MAIN(DocumentTest)
#include "document_test.moc"
