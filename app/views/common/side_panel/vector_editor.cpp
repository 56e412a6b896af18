#include "app/views/common/side_panel/side_panel.h"

#include "app/views/common/scene_edits.h"
#include "app/widgets/controls.h"
#include "core/formats/number_text.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QStyledItemDelegate>
#include <QTableView>

namespace maskscope {
namespace {

constexpr std::array exampleMatrixMembers{&ExampleSource::embeddings, &ExampleSource::queryWeights,
                                          &ExampleSource::keyWeights, &ExampleSource::valueWeights};

/// One of the example's matrices.
class VectorModel : public QAbstractTableModel {
public:
    VectorModel(EditorContext editor, QObject* parent) : QAbstractTableModel(parent), editor_(editor) {
        editor.bindToState(this, [this] {
            selectMatrix(editor_.getScene().source.kind == SourceKind::ExampleWithWeights ? matrixIndex_ : 0);
        });
    }

    [[nodiscard]] int getMatrixIndex() const { return matrixIndex_; }
    void selectMatrix(int matrixIndex) {
        const ExampleSource& example = editor_.getScene().source.example;
        if (matrixIndex == matrixIndex_ && example == example_)
            return;
        // An open editor survives a change of values, but not of shape.
        const bool isReshaped = matrixIndex != matrixIndex_ || example.words != example_.words;
        if (isReshaped)
            beginResetModel();
        matrixIndex_ = matrixIndex;
        example_ = example;
        if (isReshaped)
            endResetModel();
        else
            Q_EMIT dataChanged(index(0, 0), index(rowCount({}) - 1, columnCount({}) - 1));
    }

    [[nodiscard]] int rowCount(const QModelIndex& /*parent*/) const override {
        return static_cast<int>(getMatrix().rows());
    }
    [[nodiscard]] int columnCount(const QModelIndex& /*parent*/) const override {
        return static_cast<int>(getMatrix().cols());
    }
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& cell) const override {
        return QAbstractTableModel::flags(cell) | Qt::ItemIsEditable;
    }

    [[nodiscard]] QVariant data(const QModelIndex& cell, int role) const override {
        const float value = getMatrix()(cell.row(), cell.column());
        if (role == Qt::TextAlignmentRole)
            return Qt::AlignCenter;
        if (role == Qt::EditRole)
            return formatRoundTrip(value);
        return role == Qt::DisplayRole ? QString::number(value, 'g', 4) : QVariant();
    }

    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole)
            return {};
        return orientation == Qt::Vertical && matrixIndex_ == 0 ? example_.words.value(section).left(12)
                                                                : QString::number(section);
    }

    bool setData(const QModelIndex& cell, const QVariant& text, int /*role*/) override {
        const auto setValue = [&](Scene& scene) {
            const float value =
                parseFloatField(text.toString(), translateText("Row %1, column %2", cell.row(), cell.column()));
            SharedMatrix& target = scene.source.example.*exampleMatrixMembers[matrixIndex_];
            if ((*target)(cell.row(), cell.column()) == value)
                return;
            const auto edited = std::make_shared<Matrix>(*target);
            (*edited)(cell.row(), cell.column()) = value;
            target = edited;
        };
        editor_.document.applyEdit(tr("Edit a vector"), setValue, this);
        return true;
    }

private:
    [[nodiscard]] const Matrix& getMatrix() const { return *(example_.*exampleMatrixMembers[matrixIndex_]); }

    EditorContext editor_;
    ExampleSource example_;
    int matrixIndex_ = 0;
};

class CommitOnEditDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& /*option*/,
                          const QModelIndex& /*cell*/) const override {
        auto* widget = new QLineEdit(parent);
        widget->setAlignment(Qt::AlignCenter);
        connect(widget, &QLineEdit::textEdited, this,
                [widget, delegate = const_cast<CommitOnEditDelegate*>(this)] { Q_EMIT delegate->commitData(widget); });
        return widget;
    }

    /// Leaves a modified editor unchanged, because each keystroke updates the model.
    void setEditorData(QWidget* widget, const QModelIndex& cell) const override {
        if (!static_cast<QLineEdit*>(widget)->isModified())
            QStyledItemDelegate::setEditorData(widget, cell);
    }
};

} // namespace

QWidget* createVectorEditor(EditorContext editor) {
    auto* table = new QTableView;
    auto* model = new VectorModel(editor, table);
    table->setObjectName("vectorTable");
    table->setModel(model);
    table->setItemDelegate(new CommitOnEditDelegate(table));
    table->setSelectionMode(QAbstractItemView::SingleSelection);
    table->setEditTriggers(QAbstractItemView::AllEditTriggers);
    table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    using Delegate = QAbstractItemDelegate;
    QObject::connect(table->itemDelegate(), &Delegate::closeEditor, table, [=](QWidget*, Delegate::EndEditHint hint) {
        editor.document.endMerge();
        if (hint == Delegate::SubmitModelCache || hint == Delegate::RevertModelCache)
            editor.window.setFocus();
    });

    auto* tabs = new SegmentedControl(
        editor, "matrices", {tr("Embeddings"), "Wq", "Wk", "Wv"}, [model] { return model->getMatrixIndex(); },
        [model](int index) { model->selectMatrix(index); });
    QLabel* explanation = createWrappedLabel();
    QPushButton* restore = createButton("restoreExample", tr("Restore the example"), [=] {
        editor.document.applyEdit(tr("Restore the example"), [](SceneInput& input) {
            input.scene.source.example = {};
            setSourceKind(input, input.scene.source.kind);
        });
    });
    QPushButton* done = createButton(
        "doneEditing", tr("Done"), [=] { editor.viewState.toggleSidePanel(SidePanel::Vectors); }, "primary");
    QFrame* card = createCard({createLabel(tr("Click a number and type"), "heading"), explanation, tabs, table,
                               createRow({restore, nullptr, done})});
    card->layout()->setContentsMargins(14, 12, 14, 12);
    card->layout()->setSpacing(8);
    editor.bindToState(card, [=] {
        const bool hasWeights = editor.getScene().source.kind == SourceKind::ExampleWithWeights;
        explanation->setText(hasWeights ? tr("Q = embeddings · Wqᵀ, and likewise K and V.")
                                        : tr("Each word's vector is its query, its key and its value."));
        tabs->setVisible(hasWeights);
        restore->setEnabled(editor.getScene().source.example != ExampleSource());
        table->verticalHeader()->setDefaultSectionSize(editor.viewState.getTheme().scaleToInt(36));
    });
    return card;
}

} // namespace maskscope
