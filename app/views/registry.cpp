#include "app/views/registry.h"

namespace maskscope {

// Like Q_IMPORT_PLUGIN, this declares the factory where it is called, so a view needs no #include here. Views cannot
// register themselves: the linker drops unreferenced objects from a static library.
#define REGISTER_VIEW(createView)                                                                                      \
    extern std::unique_ptr<View> createView();                                                                         \
    views.push_back(createView())

static std::vector<std::unique_ptr<const View>> createViews() {
    std::vector<std::unique_ptr<const View>> views;
    REGISTER_VIEW(createBeforeAfterLayout);
    REGISTER_VIEW(createTextLayout);
    REGISTER_VIEW(createMaskLayout);
    REGISTER_VIEW(createPipelineLayout);
    REGISTER_VIEW(createDifferenceLayout);
    REGISTER_VIEW(createArcsLayout);
    REGISTER_VIEW(createCompareLayout);
    REGISTER_VIEW(createHeadsLayout);
    REGISTER_VIEW(createPredictionsLayout);
    REGISTER_VIEW(createLeakLayout);
    REGISTER_VIEW(createGenerateView);
    REGISTER_VIEW(createTrainView);
    REGISTER_VIEW(createCheckView);
    return views;
}

const std::vector<std::unique_ptr<const View>>& listViews() {
    static const auto views = createViews();
    return views;
}

const View& getView(const QString& id) {
    for (const auto& view : listViews())
        if (view->info.id == (id == exploreViewId ? defaultLayoutId : id))
            return *view;
    throw std::out_of_range("no view has the id " + id.toStdString());
}

const SceneSchema& getSceneSchema() {
    static const SceneSchema schema = [] {
        SceneSchema result;
        result.viewIds.append(exploreViewId);
        for (const auto& view : listViews()) {
            QStringList& ids = view->info.isLayout ? result.layoutIds : result.viewIds;
            ids.append(view->info.id);
            result.settings.addValues(view->info.settings);
            result.options.addValues(view->info.options);
            for (const QuestionType& type : view->listQuestionTypes())
                result.questionTypeIds.append(type.id);
        }
        result.questionTypeIds.removeDuplicates();
        return result;
    }();
    return schema;
}

QString getTabTitle(const QString& viewId) {
    return viewId == exploreViewId ? tr("Explore") : tr(getView(viewId).info.title);
}

bool usesSceneMask(const SceneInput& input) {
    return getShownView(input).info.usesSceneMask;
}

bool usesModel(const SceneInput& input) {
    return getShownView(input).info.usesModel(input.scene);
}

QuestionType getQuestionType(const QString& typeId) {
    for (const auto& view : listViews())
        for (const QuestionType& type : view->listQuestionTypes())
            if (type.id == typeId)
                return type;
    throw std::out_of_range("no question type has the id " + typeId.toStdString());
}

std::optional<Answer> computeAnswer(const QString& typeId, const Frame& frame, const DisplayState& display) {
    for (const QuestionType& type : getShownView(frame).listQuestionTypes())
        if (type.id == typeId)
            return type.computeAnswer({frame, createInteractionState(frame, display)});
    return std::nullopt;
}

} // namespace maskscope
