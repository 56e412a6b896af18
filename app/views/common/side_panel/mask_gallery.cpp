#include "app/views/common/side_panel/side_panel.h"

#include "app/widgets/controls.h"
#include "core/mask/presets.h"

#include <QScrollArea>

namespace maskscope {
namespace {

/// A preset's thumbnail, name and use, as one large button.
class PresetButton : public QAbstractButton {
public:
    PresetButton(EditorContext editor, const Preset& preset) : editor_(editor), preset_(preset) {
        setText(preset.name);
        setAccessibleDescription(preset.usage);
        setAttribute(Qt::WA_Hover);
        setFocusPolicy(Qt::TabFocus);
        setFixedHeight(editor.viewState.getTheme().scaleToInt(76));
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        Canvas canvas(painter, editor_.viewState.getTheme());
        const bool isCurrent = editor_.getScene().masking.rule.expression.getText() == preset_.formatExpression();
        QRectF area = QRectF(rect()).adjusted(1, 1, -1, -1);
        if (isCurrent || underMouse() || hasFocus())
            canvas.fillRect(area, canvas.theme.hoverColor, canvas.radii.lg);
        if (isCurrent)
            canvas.drawOutline(area, canvas.theme.accent, 1.5, canvas.radii.lg);
        area.adjust(canvas.spacing.sm, canvas.spacing.xs, -canvas.spacing.xs, -canvas.spacing.sm);
        paintThumbnail(canvas, takeLeft(area, area.height()).toRect());
        takeLeft(area, canvas.spacing.md);
        canvas.drawText(takeTop(area, canvas.getLabelHeight()), preset_.name, canvas.getBoldStyle());
        canvas.drawParagraph(area, preset_.usage, canvas.getMutedStyle());
    }

private:
    /// The real mask for the scene's shape, computed again only when that or a parameter changes.
    void paintThumbnail(Canvas& canvas, const QRectF& box) {
        constexpr Index resolution = 64;
        if (editor_.getFrame() == nullptr)
            return;
        const Attention& attention = editor_.getFrame()->getAttention();
        const MaskRule rule{Expression(preset_.formatExpression()), editor_.getScene().masking.rule.alignment};
        const Region region{{0, attention.getQueryCount()}, {0, attention.getKeyCount()}};
        const PoolingGrid grid = PoolingGrid::fromRegion(region, resolution, region);
        if (const std::pair key(rule, grid); std::exchange(thumbnailKey_, key) != key)
            thumbnail_ = sampleMask(rule, grid);
        Heatmap heatmap{{grid, &thumbnail_, &thumbnail_}, {}};
        heatmap.maskValues = {0, 1};
        const QRectF cells(0, 0, toDouble(attention.getKeyCount()), toDouble(attention.getQueryCount()));
        paintCells(canvas, {.kind = HitRegion::Kind::Grid, .rect = box, .cells = cells}, heatmap,
                   /*showsValues=*/false);
    }

    EditorContext editor_;
    const Preset& preset_;
    std::optional<std::pair<MaskRule, PoolingGrid>> thumbnailKey_;
    Matrix thumbnail_;
};

Index getPresetTokenCount(EditorContext editor) {
    return editor.getFrame() != nullptr ? editor.getKeyCount() : Source().randomTokenCount;
}

/// The presets for one number of tokens.
class PresetList : public QWidget {
public:
    explicit PresetList(EditorContext editor)
        : editor_(editor), presets_(createMaskPresets(getPresetTokenCount(editor))) {
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(0, 0, 4, 0);
        column->setSpacing(3);
        for (Preset& preset : presets_) {
            preset.tryParseParameters(editor.getScene().masking.rule.expression.getText());
            column->addLayout(createTile(preset));
        }
        column->addStretch();
        editor.bindToState(this, [this] { update(); });
    }

private:
    void applyPreset(const Preset& preset, Document::MergeKey mergeKey) {
        editor_.document.applyEdit(
            preset.name, [&](Scene& scene) { setMaskExpression(scene, preset.formatExpression()); }, mergeKey);
    }

    QLayout* createTile(Preset& preset) {
        auto* button = new PresetButton(editor_, preset);
        connect(button, &QAbstractButton::clicked, this, [this, &preset] { applyPreset(preset, nullptr); });
        QHBoxLayout* sliders = createRow({}, 5);
        sliders->setContentsMargins(8, 0, 8, 0);
        for (Preset::Parameter& parameter : preset.parameters) {
            QLabel* label = createLabel(translateText("%1 %2", parameter.name, parameter.maxValue));
            const TextStyle style{{}, editor_.viewState.getTheme().scaleToInt(14)};
            label->setMinimumWidth(static_cast<int>(Canvas::measureText(label->text(), style)) + 4);
            const auto showValue = [label, &parameter] {
                label->setText(translateText("%1 %2", parameter.name, parameter.value));
            };
            QSlider* slider = createSlider(editor_, "presetSlider", [=, this, &preset, &parameter](int value) {
                parameter.value = value;
                showValue();
                applyPreset(preset, &parameter);
            });
            slider->setRange(static_cast<int>(parameter.minValue), static_cast<int>(parameter.maxValue));
            slider->setPageStep(std::max(1, slider->maximum() / 10));
            slider->setValue(static_cast<int>(parameter.value));
            slider->setAccessibleName(preset.name + u' ' + parameter.name);
            slider->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
            showValue();
            sliders->addWidget(label);
            sliders->addWidget(slider, 1);
        }
        return createColumn({button, sliders}, 1);
    }

    EditorContext editor_;
    std::vector<Preset> presets_;
};

} // namespace

QWidget* createMaskGallery(EditorContext editor) {
    auto* scrollArea = new QScrollArea;
    scrollArea->setObjectName("maskGallery");
    scrollArea->setWidgetResizable(true);
    scrollArea->setFrameShape(QFrame::NoFrame);
    scrollArea->setFocusPolicy(Qt::NoFocus);
    scrollArea->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    QPushButton* close =
        createButton("closeGallery", tr("Done"), [=] { editor.viewState.toggleSidePanel(SidePanel::Gallery); });
    QFrame* card = createCard(
        {createRow({createLabel(tr("  Masks that real models use"), "heading"), nullptr, close}), scrollArea});
    editor.bindToState(card, [=, cachedKey = std::make_shared<std::pair<Index, double>>()] {
        const std::pair<Index, double> key(getPresetTokenCount(editor), editor.viewState.getTheme().scale);
        if (editor.viewState.getSidePanel() == SidePanel::Gallery && std::exchange(*cachedKey, key) != key)
            scrollArea->setWidget(new PresetList(editor));
    });
    return card;
}

} // namespace maskscope
