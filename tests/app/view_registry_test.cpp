#include "app/document/saved_fields.h"
#include "app/lessons/grading.h"
#include "app/rendering/text.h"
#include "app/views/common/scene_edits.h"
#include "app/views/registry.h"
#include "tests/support/program.h"
#include "tests/support/window_driver.h"

#include <QAccessible>
#include <QJsonDocument>
#include <QTemporaryDir>

using namespace maskscope;

namespace {

const QString sampleText = "Mary found a red ball";

void addViewRows() {
    QTest::addColumn<QString>("id");
    for (const auto& view : listViews())
        QTest::newRow(qPrintable(view->info.id)) << view->info.id;
}

SceneInput createInput(const QString& id) {
    SceneInput input;
    setModelName(input, builtinModelName);
    setInputText(input, sampleText);
    (getView(id).info.isLayout ? input.navigation.layoutId : input.navigation.viewId) = id;
    return input;
}

/// The JSON that the values of `map` write.
QJsonObject writeFields(ViewDataMap map) {
    SceneWriter writer(getSceneSchema(), QDir(), nullptr);
    FieldVisitor visitor{&writer, getSceneSchema()};
    for (ViewData* data : map.listValues())
        data->visitFields(visitor);
    return writer.object;
}

QList<QStringList> listLeafPaths(const QJsonValue& json, const QStringList& path) {
    if (!json.isObject())
        return {path};
    QList<QStringList> paths;
    for (const QString& key : json.toObject().keys())
        paths += listLeafPaths(json[key], path + QStringList{key});
    return paths;
}

QJsonValue getValue(const QJsonValue& json, const QStringList& path) {
    return path.isEmpty() ? json : getValue(json[path[0]], path.sliced(1));
}

QJsonValue replaceValue(const QJsonValue& json, const QStringList& path, const QJsonValue& value) {
    if (path.isEmpty())
        return value;
    QJsonObject object = json.toObject();
    object[path[0]] = replaceValue(json[path[0]], path.sliced(1), value);
    return object;
}

QJsonValue saveToJson(const SceneFile& file) {
    return QJsonDocument::fromJson(serializeScene(getSceneSchema(), file)).object();
}

std::expected<SceneFile, ErrorInfo> loadFromJson(const QJsonValue& json) {
    return captureError([&] { return parseScene(getSceneSchema(), QJsonDocument(json.toObject()).toJson(), "file"); });
}

/// `json` with a value at `path` that differs from the current one, and that the reader accepts; null if none is found.
QJsonValue changeValue(const QJsonValue& json, const QStringList& path) {
    QJsonArray candidates{true, false, 0.5, "window(2)", QJsonArray{3}, QJsonValue(QJsonArray{QJsonObject()})};
    candidates.append(QJsonDocument::fromJson("[[1, 0, false]]").array());
    for (qsizetype index = json["data"].toArray().size(); index >= 0; --index)
        candidates.append(index);
    // The error for a wrong enumerator lists the right ones.
    const ErrorInfo error = loadFromJson(replaceValue(json, path, "?")).error_or(ErrorInfo());
    for (const QString& name : error.message.section("one of: ", 1).remove(u'.').split(", ", Qt::SkipEmptyParts))
        candidates.append(name);
    for (const QJsonValue candidate : candidates)
        if (const QJsonValue changed = replaceValue(json, path, candidate); changed != json && loadFromJson(changed))
            return changed;
    return {};
}

FigureWidget* findMainFigure(WindowDriver& driver) {
    for (FigureWidget* figure : driver.window.findChildren<FigureWidget*>())
        if (figure->isVisible() && figure->focusPolicy() == Qt::StrongFocus)
            return figure;
    qFatal("The window shows no main figure.");
}

QAccessibleTableInterface& getAccessibleTable(WindowDriver& driver) {
    return *QAccessible::queryAccessibleInterface(findMainFigure(driver))->tableInterface();
}

QString readCell(WindowDriver& driver, int row, int column) {
    return getAccessibleTable(driver).cellAt(row, column)->text(QAccessible::Name);
}

qsizetype countColors(const QImage& image) {
    QSet<QRgb> colors;
    for (int y = 0; y < image.height(); y += 3)
        for (int x = 0; x < image.width(); x += 3)
            colors.insert(image.pixel(x, y));
    return colors.size();
}

} // namespace

/// Most tests here have one row for each registered view, so they cover a new view without being edited.
class ViewRegistryTest : public QObject {
    Q_OBJECT
    QList<QImage> screenImages_;
    QList<QImage> renderedImages_;

private Q_SLOTS:
    void idsAndFileKeysAreUnique() {
        QStringList ids = getSceneSchema().layoutIds + getSceneSchema().viewIds;
        QCOMPARE(ids.removeDuplicates(), 0);
        const QJsonValue common = QJsonDocument::fromJson(serializeScene(SceneSchema(), {})).object();
        QStringList sceneKeys = common["scene"].toObject().keys();
        QStringList displayKeys = common["viewpoint"].toObject().keys();
        for (const auto& view : listViews()) {
            sceneKeys += writeFields(view->info.settings).keys();
            displayKeys += writeFields(view->info.options).keys();
        }
        QCOMPARE(sceneKeys.removeDuplicates() + displayKeys.removeDuplicates(), 0);
    }

    void unregisteredSettingsAreNotDroppedSilently() {
        struct UnregisteredSettings : ViewData {
            bool isSet = false;
            void visitFields(FieldVisitor& field) override { field("is_set", isSet); }
            bool operator==(const UnregisteredSettings&) const = default;
        };
        SceneFile file;
        file.snapshot.scene.viewSettings.edit<UnregisteredSettings>();
        QCOMPARE(file.snapshot.scene, Scene());
        file.snapshot.scene.viewSettings.edit<UnregisteredSettings>().isSet = true;
        QVERIFY_THROWS_EXCEPTION(std::logic_error, saveToJson(file));
    }

    void viewSavesAndLoadsNonDefaultValues_data() { addViewRows(); }
    void viewSavesAndLoadsNonDefaultValues() {
        QFETCH(QString, id);
        const ViewInfo& info = getView(id).info;
        const SceneFile original{{createInput(id)}};
        // Entries to which a field can refer.
        QJsonArray data = saveToJson(original)["data"].toArray();
        data.append(toJson(Mask(MaskRule(), 2, 2)));
        data.append(toJson(StridedMatrix::fromMatrix(Matrix::Ones(2, 2), "matrix")));
        const QJsonValue defaults = replaceValue(saveToJson(original), {"data"}, data);
        const SceneFile loaded = loadFromJson(defaults).value();
        QCOMPARE(loaded.snapshot.navigation, original.snapshot.navigation);

        const QList<QStringList> paths = listLeafPaths(writeFields(info.settings), {"scene"}) +
                                         listLeafPaths(writeFields(info.options), {"viewpoint"});
        QJsonValue allChanged = defaults;
        for (const QStringList& path : paths) {
            const QJsonValue changed = changeValue(defaults, path);
            QVERIFY2(changed.isObject(), qPrintable(path.join(u'.')));
            const Snapshot snapshot = loadFromJson(changed).value().snapshot;
            // Undo and the evaluation cache rely on operator==.
            QVERIFY2(snapshot.scene.viewSettings != loaded.snapshot.scene.viewSettings ||
                         snapshot.display != loaded.snapshot.display,
                     qPrintable(path.join(u'.')));
            allChanged = replaceValue(allChanged, path, getValue(changed, path));
        }
        const QJsonValue saved = saveToJson(loadFromJson(allChanged).value());
        for (const QStringList& path : paths)
            QVERIFY2(getValue(saved, path) != getValue(defaults, path), qPrintable(path.join(u'.')));
        QCOMPARE(saveToJson(loadFromJson(saved).value()), saved);
    }

    void viewOpensFromItsTabAndDescribesItsCells_data() { addViewRows(); }
    void viewOpensFromItsTabAndDescribesItsCells() {
        QFETCH(QString, id);
        const ViewInfo& info = getView(id).info;
        WindowDriver driver(createInput(id == defaultLayoutId ? "mask" : defaultLayoutId));
        if (info.isLayout)
            driver.selectLayout(info.title);
        else
            driver.clickWidget("views", info.title);
        QCOMPARE(driver.getFrame().view, &info);
        const QImage image = findMainFigure(driver)->grab().toImage();
        QVERIFY(countColors(image) > 20 && !screenImages_.contains(image));
        screenImages_.append(image);

        const QAccessibleTableInterface& table = getAccessibleTable(driver);
        QVERIFY(table.rowCount() > 1 && table.columnCount() > 1 && table.selectedCells().size() == 1);
        QVERIFY(!table.rowDescription(1).isEmpty() && !table.columnDescription(1).isEmpty());
        QVERIFY(readCell(driver, 0, 1) != readCell(driver, 1, 0));
        for (int row = 0; row < table.rowCount(); ++row)
            for (int column = 0; column < table.columnCount(); ++column)
                QVERIFY(readCell(driver, row, column).endsWith(u'.') &&
                        !readCell(driver, row, column).contains(u"covered"));
        driver.pressKey(Qt::Key_C);
        CHECK_CONTAINS(readCell(driver, 1, 0), "covered");
    }

    void viewHasAModelWhenTheToolbarNamesOne_data() { addViewRows(); }
    void viewHasAModelWhenTheToolbarNamesOne() {
        QFETCH(QString, id);
        const SceneInput input{Scene(), createInput(id).navigation};
        QCOMPARE(Evaluator().evaluateAttention(input).model != nullptr, usesModel(input));
    }

    void evaluateSourceGivesAModelToATabThatRequiresOne() {
        const EvaluationRequest request;
        const ViewInfo info{.id = "tab", .title = "Tab", .requiresModel = true};
        const CancelToken cancel;
        EvaluationCache cache;
        EvaluationContext evaluation(request, info, cache, cancel);
        evaluation.evaluateSource();
        QCOMPARE(evaluation.frame.keyLabels.value(0), "Mary");
    }

    void viewAcceptsTheCorrectAnswerToEachQuestionType_data() { addViewRows(); }
    void viewAcceptsTheCorrectAnswerToEachQuestionType() {
        QFETCH(QString, id);
        const SharedFrame frame = Evaluator().evaluate(createInput(id));
        QVERIFY(!computeAnswer("no-such-type", *frame, {}));
        for (const QuestionType& type : getView(id).listQuestionTypes()) {
            const Answer answer = computeAnswer(type.id, *frame, {}).value_or(Answer());
            QVERIFY(!answer.question.isEmpty() && !answer.explanation.isEmpty());
            QCOMPARE(answer.number.has_value(), type.kind == QuestionType::Kind::Number);
            QCOMPARE(!answer.choices.isEmpty(), type.kind == QuestionType::Kind::Choice);
            const double number = answer.number.value_or(0);
            QCOMPARE(gradeResponse(answer, {QString::number(number), answer.correctChoiceIndex, answer.cells}), true);
            QCOMPARE(gradeResponse(answer, {QString::number(number + 1), answer.correctChoiceIndex + 1, {{0, 99}}}),
                     false);
        }
    }

    void renderCommandDrawsTheView_data() { addViewRows(); }
    void renderCommandDrawsTheView() {
        QFETCH(QString, id);
        const QTemporaryDir directory;
        QStringList arguments{"render", "--view", id, "--out", directory.filePath("figure.png")};
        if (getView(id).info.requiresModel)
            arguments += {"--text", sampleText};
        if (getView(id).info.usesTrainingSettings)
            arguments += {"--steps", "0"};
        const ProgramResult result = runProgram(arguments);
        QVERIFY2(result.exitCode == 0, qPrintable(result.errors));
        const QImage image(directory.filePath("figure.png"));
        QVERIFY(countColors(image) > 20 && !renderedImages_.contains(image));
        renderedImages_.append(image);
        CHECK_CONTAINS(QString(runProgram({"render", "--help"}).output), id);
    }

    void leakLayoutReadsDistancesAndNotWeights() {
        SceneInput input = createInput("leak");
        setMaskExpression(input.scene, "tril(1)");
        WindowDriver driver(input);
        const Matrix expected =
            parseJsonMatrix(runForJson({"influence", "--text", sampleText, "--mask", "tril(1)"})["influence"]);
        CHECK_CONTAINS(readCell(driver, 3, 1),
                       "Replacing key “found” moves row “red” by " + formatNumber(expected(3, 1), 3));
        QVERIFY(!readCell(driver, 3, 1).contains(u"leak"));
        CHECK_CONTAINS(readCell(driver, 1, 2), formatNumber(expected(1, 2), 3) + " after layer 3. That is a leak.");
    }

    void compareAndDifferenceLayoutsReadTheirOwnValues() {
        const auto computeStage = [](const char* mask, const char* stage) {
            return parseJsonMatrix(runForJson({"compute", "--mask", mask})[stage]);
        };
        SceneInput input;
        setMaskExpression(input.scene, "window(2)");
        WindowDriver driver(input);
        driver.selectLayout("Compare");
        const float weight = computeStage("window(2)", "weights")(3, 2);
        CHECK_CONTAINS(readCell(driver, 3, 2),
                       QString("weight %1 under the pinned mask and %2 now")
                           .arg(formatNumber(computeStage("tril", "weights")(3, 2), 4), formatNumber(weight, 4)));
        driver.selectLayout("Difference");
        CHECK_CONTAINS(readCell(driver, 3, 2),
                       "The change is " + formatNumber(weight - computeStage("none", "weights")(3, 2), 4));
    }

    void headsLayoutFocusesTheScenesHead() {
        WindowDriver driver(createInput("heads"));
        driver.pressKey(Qt::Key_H);
        CHECK_CONTAINS(getAccessibleTable(driver).selectedCells()[0]->text(QAccessible::Name), "Layer 3, head 1: ");
    }
};

QTEST_MAIN(ViewRegistryTest)
#include "view_registry_test.moc"
