#include "app/rendering/heatmap.h"
#include "app/views/common/import/import_actions.h"
#include "app/widgets/controls.h"
#include "core/diagnosis/value_statistics.h"

#include <QDialog>
#include <QListWidget>
#include <QMenu>
#include <QSpinBox>

namespace maskscope {
namespace {

QString formatArrayCaption(const NdArray& array) {
    return (array.name + u' ' + formatShape(array.shape)).trimmed();
}

/// From at most 64 × 64 evenly spread cells, so that it is instant at any size.
QPixmap renderMatrixThumbnail(const StridedMatrix& matrix, const Theme& theme, double pixelRatio) {
    Matrix sample(std::min<Index>(matrix.rowCount, 64), std::min<Index>(matrix.columnCount, 64));
    for (Index row = 0; row < sample.rows(); ++row)
        for (Index column = 0; column < sample.cols(); ++column)
            sample(row, column) =
                matrix.getValue(row * matrix.rowCount / sample.rows(), column * matrix.columnCount / sample.cols());
    const Matrix visible = (sample.array() > maskedValueThreshold).cast<float>();
    const Matrix visibleValues = (visible.array() > 0).select(sample, 0);
    Heatmap heatmap{Tile::fromMatrix(sample), ColorScale::createDivergingScale(visibleValues)};
    heatmap.full.visibility = &visible;

    const QSize size(theme.scaleToInt(260),
                     theme.scaleToInt(260 * std::clamp(toDouble(sample.rows()) / toDouble(sample.cols()), 0.2, 1.0)));
    QPixmap pixmap(size * pixelRatio);
    pixmap.setDevicePixelRatio(pixelRatio);
    pixmap.fill(theme.card);
    QPainter painter(&pixmap);
    Canvas canvas(painter, theme);
    const QRectF cells(0, 0, toDouble(sample.cols()), toDouble(sample.rows()));
    paintCells(canvas, {.kind = HitRegion::Kind::Grid, .rect = {QPointF(), size}, .cells = cells}, heatmap);
    painter.end();
    return pixmap;
}

class ImportDialog : public QDialog {
public:
    ImportDialog(QWidget* window, const Theme& theme, MatrixFile file, ImportSelection selection,
                 const std::function<void(const ImportSelection&)>& onAccept)
        : QDialog(window), theme_(theme), file_(std::move(file)), selection_(std::move(selection)) {
        setObjectName("importDialog");
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(tr("Import a matrix"));
        arrays_ = new Dropdown("arrays", [this](QMenu& menu) {
            for (std::size_t index = 0; index < file_.arrays.size(); ++index) {
                const QString caption = formatArrayCaption(file_.arrays[index]);
                Dropdown::addChoice(menu, caption, index == selection_.arrayIndex, [this, index] {
                    selection_.arrayIndex = index;
                    rebuildAxes();
                });
            }
        });
        arrays_->setFixedWidth(theme.scaleToInt(260));

        auto* roles = new QListWidget;
        roles->setObjectName("roles");
        roles->setAccessibleName(tr("What the matrix is"));
        roles->addItems({tr("A mask or weights, to check"), tr("A mask, to use"), tr("Scores"),
                         tr("Attention weights, to explore"), tr("Embeddings"), tr("Queries"), tr("Keys"),
                         tr("Values")});
        if (file_.arrays.size() > 1 && findArrayForRole(file_, ImportRole::Queries) != nullptr &&
            findArrayForRole(file_, ImportRole::Keys) != nullptr)
            roles->addItem(tr("Q, K and V, by their names"));
        roles->setCurrentRow(std::min(static_cast<int>(selection_.role), roles->count() - 1));
        roles->setMinimumSize(theme.scaleToInt(250), theme.scaleToInt(290));
        connect(roles, &QListWidget::currentRowChanged, this, [this](int row) {
            selection_.role = static_cast<ImportRole>(std::max(row, 0));
            rebuildAxes();
        });
        connect(this, &QDialog::accepted, this, [this, onAccept] { onAccept(selection_); });
        QPushButton* accept = createButton("import", tr("Import"), [this] { this->accept(); }, "primary");
        accept->setDefault(true);
        QPushButton* cancel = createButton("cancelImport", tr("Cancel"), [this] { reject(); });

        QVBoxLayout* left = createColumn({arrays_, axes_});
        left->addWidget(preview_, 1, Qt::AlignTop);
        auto* grid = new QGridLayout(this);
        grid->setHorizontalSpacing(20);
        grid->addWidget(createLabel(file_.name.left(40), "heading"), 0, 0);
        grid->addWidget(createLabel(tr("What is it?"), "heading"), 0, 1);
        grid->addLayout(left, 1, 0);
        grid->addWidget(roles, 1, 1);
        grid->addWidget(summary_, 2, 0);
        grid->addLayout(createRow({nullptr, cancel, accept}), 2, 1);
        rebuildAxes();
        roles->setFocus();
    }

private:
    void rebuildAxes() {
        const Shape batchShape = file_.arrays[selection_.arrayIndex].getBatchShape(getShapeHint(selection_.role));
        while (axes_->count() > 0)
            delete axes_->itemAt(0)->widget();
        selection_.indices.resize(batchShape.size());
        for (qsizetype axis = 0; axis < batchShape.size(); ++axis) {
            auto* index = new QSpinBox;
            index->setObjectName("axis");
            index->setAccessibleName(translateText("The index along axis %1", axis));
            index->setMaximum(static_cast<int>(std::clamp<Index>(batchShape[axis] - 1, 0, INT_MAX)));
            index->setSuffix(translateText(" of 0–%1", index->maximum()));
            index->setValue(static_cast<int>(selection_.indices[axis]));
            selection_.indices[axis] = index->value();
            connect(index, &QSpinBox::valueChanged, this, [this, axis](int value) {
                selection_.indices[axis] = value;
                updatePreview();
            });
            axes_->addWidget(index);
        }
        updatePreview();
    }

    void updatePreview() {
        const NdArray& array = file_.arrays[selection_.arrayIndex];
        arrays_->setCaption(formatArrayCaption(array));
        try {
            const StridedMatrix matrix = array.sliceMatrix(selection_.indices, getShapeHint(selection_.role));
            preview_->setPixmap(renderMatrixThumbnail(matrix, theme_, devicePixelRatioF()));
            const QString rows = formatCount("%n rows", "1 row", matrix.rowCount);
            summary_->setText(
                translateText("%1 of %2", rows, formatCount("%n numbers", "1 number", matrix.columnCount)));
        } catch (const Error& error) {
            preview_->clear();
            summary_->setText(error.getMessage());
        }
    }

    Theme theme_;
    MatrixFile file_;
    ImportSelection selection_;
    Dropdown* arrays_;
    QHBoxLayout* axes_ = createRow({}, 6);
    QLabel* summary_ = createWrappedLabel();
    QLabel* preview_ = new QLabel;
};

} // namespace

void showImportDialog(EditorContext editor, const MatrixFile& file, const ImportSelection& selection,
                      const std::function<void(const ImportSelection&)>& onAccept) {
    (new ImportDialog(&editor.window, editor.viewState.getTheme(), file, selection, onAccept))->open();
}

} // namespace maskscope
