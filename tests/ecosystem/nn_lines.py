"""Programs that use `torch.nn`. Each must give the same in the dialect and in PyTorch.

`r(*shape)` is normal and needs a gradient, `u(*shape)` is the same between 0.1 and 0.9, and
`n(count, *shape)` holds integers below a count. `L(layer)` gives the layer fixed weights.
"""

# ruff: noqa: E501
KINKS = "leaf([-1e4, -30, -6, -3, -1, -.5, 0, .5, 1, 3, 6, 30, 1e4])"
OVERWRITING = "ReLU ReLU6 SiLU Mish SELU ELU CELU Hardtanh Hardsigmoid Hardswish LeakyReLU".split()
ACTIVATIONS = [
    *(f"{name}()" for name in OVERWRITING),
    *"""GELU() GELU('tanh') Sigmoid() Tanh() LogSigmoid() Softsign() Tanhshrink() Softplus()
    Softplus(2,1) Hardshrink() Hardshrink(1.0) Softshrink() Threshold(.5,7) Hardtanh(-3,.5) ELU(2.0)
    CELU(2.0) LeakyReLU(-.3) PReLU() RReLU().eval() Softmax(0) LogSoftmax(0) Softmin(0)""".split(),
]
REDUCED = [
    ("MSELoss", "mse_loss", "r(3, 4), r(3, 4)", [""]),
    ("MSELoss", "mse_loss", "r(3, 1), r(3)", [""]),
    ("L1Loss", "l1_loss", "r(3, 4), r(4)", ["", "size_average=False", "reduce=False"]),
    ("SmoothL1Loss", "smooth_l1_loss", "r(3, 4), r(3, 4)", ["", "beta=.4", "beta=0.0"]),
    ("HuberLoss", "huber_loss", "r(3, 4), r(3, 1)", ["", "delta=.4"]),
    ("CrossEntropyLoss", "cross_entropy", "r(5, 3), n(3, 5)", ["", "ignore_index=1"]),
    ("CrossEntropyLoss", "cross_entropy", "r(3), n(3)", ["", "label_smoothing=.2"]),
    *(
        ("CrossEntropyLoss", "cross_entropy", operands, [f"weight=w(3), {option}", option])
        for operands, option in [
            ("r(2, 3, 4), n(3, 2, 4)", "ignore_index=0"),
            ("r(2, 3, 2, 2), n(3, 2, 2, 2)", "ignore_index=2, label_smoothing=.1"),
            ("r(2, 3, 4), r(2, 3, 4).softmax(1)", "label_smoothing=.1"),
        ]
    ),
    ("NLLLoss", "nll_loss", "r(5, 3), n(3, 5)", ["", "weight=w(3), ignore_index=1"]),
    ("NLLLoss", "nll_loss", "r(2, 3, 4), n(3, 2, 4)", ["weight=w(3)"]),
    ("BCELoss", "binary_cross_entropy", "u(3, 4), u(3, 4)", ["", "weight=w(4)"]),
    ("BCELoss", "binary_cross_entropy", "leaf([0, 1, 0, 1]), torch.tensor([0., 0, 1, 1])", [""]),
    (
        "BCEWithLogitsLoss", "binary_cross_entropy_with_logits", "r(3, 4) * 9, u(3, 4)",
        ["", "weight=w(3, 1), pos_weight=w(4)"],
    ),
    ("KLDivLoss", "kl_div", "r(3, 4), u(3, 4)", ["", "log_target=True"]),
    ("KLDivLoss", "kl_div", "r(3), torch.tensor([0., .5, .5])", [""]),
    ("PoissonNLLLoss", "poisson_nll_loss", "u(6), n(5, 6).float()", ["", "log_input=False, full=True"]),
    ("GaussianNLLLoss", "gaussian_nll_loss", "r(3, 4), r(3, 4), u(3)", ["", "full=True, eps=.5"]),
    ("GaussianNLLLoss", "gaussian_nll_loss", "r(3, 4), r(3, 4), .3", [""]),
    ("SoftMarginLoss", "soft_margin_loss", "r(6), signs(6)", [""]),
    ("MultiLabelSoftMarginLoss", "multilabel_soft_margin_loss", "r(3, 4), n(2, 3, 4)", ["weight=w(4)"]),
    ("MultiMarginLoss", "multi_margin_loss", "r(5, 3), n(3, 5)", ["", "p=2, margin=.5, weight=w(3)"]),
    ("MarginRankingLoss", "margin_ranking_loss", "r(6), r(6), signs(6)", ["", "margin=.5"]),
    ("HingeEmbeddingLoss", "hinge_embedding_loss", "r(6), signs(6)", ["", "margin=.2"]),
    ("CosineEmbeddingLoss", "cosine_embedding_loss", "r(6, 3), r(6, 3), signs(6)", ["margin=-.2"]),
    ("TripletMarginLoss", "triplet_margin_loss", "r(6, 3), r(6, 3), r(6, 3)", ["", "p=1, swap=True"]),
    (
        "TripletMarginWithDistanceLoss", "triplet_margin_with_distance_loss",
        "r(6, 3), r(6, 3), r(6, 3)", ["distance_function=nn.CosineSimilarity(), margin=.3"],
    ),
    *(
        ("CTCLoss", "ctc_loss", f"r(6, 3, 4).log_softmax(2), {targets}", [options])
        for targets, options in [
            ("torch.tensor([[1, 1, 2], [3, 0, 0], [0, 0, 0]]), [6, 4, 2], [3, 1, 0]", ""),
            (
                "torch.tensor([0, 0, 2, 1, 2, 2]), torch.tensor([6, 5, 2]), torch.tensor([3, 1, 2])",
                "blank=3, zero_infinity=True",
            ),
        ]
    ),
]  # fmt: skip
LOSSES = [
    line
    for layer, function, operands, options in REDUCED
    for option in (each and f"{each}," for each in options)
    for line in (
        f"nn.{layer}({option})({operands})",
        f"nn.{layer}({option} reduction='sum')({operands})",
        f"F.{function}({operands}, {option} reduction='none')",
    )
]

# A layer, and the arguments of its call. Their text and the names in their state are compared too.
MASK = "torch.tensor([[False] * 5, [False] * 3 + [True] * 2])"
CAUSAL = "nn.Transformer.generate_square_subsequent_mask(5)"
LAYERS = [
    *((layer, KINKS) for layer in ACTIVATIONS),
    *((f"{name}(inplace=True)", f"{KINKS} * 1") for name in OVERWRITING),
    *((layer, "r(2, 4, 6)") for layer in """
        Linear(6,3) Linear(6,3,False) Identity(3,a=1) Flatten() Flatten(0,1) Unflatten(-1,(2,-1))
        GLU() GLU(1) PReLU(4) Softmax() LogSoftmax() Softmax2d() LayerNorm(6) LayerNorm((4,6),bias=False)
        LayerNorm(6,elementwise_affine=False) RMSNorm(6) GroupNorm(2,4) GroupNorm(2,4,affine=False)
        BatchNorm1d(4) BatchNorm1d(4).eval() BatchNorm1d(4,momentum=None,affine=False)
        InstanceNorm1d(4) LocalResponseNorm(2,.5) LocalResponseNorm(3,1,.5,2) Dropout().eval() Dropout(1.0)
        Dropout1d(1.0,True).eval() Dropout2d(0.0) AlphaDropout().eval() Conv1d(4,2,3,padding='same')
        ConvTranspose1d(4,2,3,2,1,1) MaxPool1d(2) AdaptiveAvgPool1d(4) AdaptiveMaxPool1d(4) AvgPool1d(2)
        ZeroPad1d(1) ConstantPad1d((1,2),3) ReflectionPad1d(1) ReplicationPad1d(1) CircularPad1d(1)
        RNN(6,3) GRU(6,3,2,bidirectional=True) LSTM(6,3,batch_first=True) LSTM(6,3,proj_size=2)
    """.split()),
    *((f"{cell}Cell(6, 3)", "r(2, 6)") for cell in ("RNN", "GRU", "LSTM")),
    *((layer, "r(2, 4, 6, 6)") for layer in """
        Conv2d(4,2,3,2,1,2,2,False,'reflect') ConvTranspose2d(4,2,2) BatchNorm2d(4) ChannelShuffle(2)
        InstanceNorm2d(4,affine=True,track_running_stats=True) PixelShuffle(2) PixelUnshuffle(2)
        MaxPool2d(3,2,1) MaxPool2d(2,return_indices=True) AvgPool2d(2) AdaptiveAvgPool2d((1,None))
        AdaptiveMaxPool2d(2) Upsample(scale_factor=2) Upsample((4,5),mode='bicubic') Unfold(2)
        UpsamplingNearest2d(7) UpsamplingBilinear2d(scale_factor=2) ZeroPad2d(1) ConstantPad2d(1,2.)
        ReflectionPad2d(1) ReplicationPad2d(1) CircularPad2d(1)
    """.split()),
    *((layer, "r(2, 2, 4, 4, 4)") for layer in """
        Conv3d(2,2,2) ConvTranspose3d(2,1,2) BatchNorm3d(2) InstanceNorm3d(2) Dropout3d(1.0)
        MaxPool3d(2,return_indices=True) AvgPool3d(3,2,1,divisor_override=2) AdaptiveAvgPool3d(3)
        AdaptiveMaxPool3d((1,2,3)) ZeroPad3d(1) ConstantPad3d(1,2.) ReflectionPad3d(1)
        ReplicationPad3d(1) CircularPad3d(1)
    """.split()),
    *(
        (f"MaxUnpool{d}d(2)", f"*F.max_pool{d}d(r(1, 2, *[5] * {d}), 2, return_indices=True){size}")
        for d, size in ((1, ", (1, 2, 5)"), (2, ", (5, 5)"), (3, ", (5, 5, 5)"))
    ),
    ("MaxUnpool2d(2, 2, 1)", "*F.max_pool2d(r(1, 2, 4, 4), 2, 2, 1, return_indices=True)"),
    ("Fold(3, 2)", "r(1, 4, 4)"),
    ("Bilinear(3, 4, 2)", "r(2, 5, 3), r(2, 5, 4)"),
    ("CosineSimilarity()", "r(3, 4), r(1, 4)"),
    ("CosineSimilarity(0)", "r(3), leaf([0, 0, 0]).detach()"),
    ("PairwiseDistance(3, keepdim=True)", "r(3, 4), r(4)"),
    *((f"Embedding(4, 3, {options})", "n(4, 2, 5)") for options in (
        "", "padding_idx=-1", "max_norm=.5", "max_norm=.5, norm_type=1.0", "scale_grad_by_freq=True",
    )),
    *((f"EmbeddingBag(4, 3, mode='{mode}', {options})", arguments)
      for mode in ("sum", "mean", "max") for options, arguments in (
        ("padding_idx=1", "n(4, 2, 5)"),
        ("", "n(4, 7), torch.tensor([0, 2, 2, 7])"),
        ("include_last_offset=True", "n(4, 7), torch.tensor([0, 3, 7])"),
    )),
    ("EmbeddingBag(4, 3, mode='sum')", "n(4, 2, 5), None, r(2, 5)"),
    ("MultiheadAttention(4, 2, add_bias_kv=True, kdim=3)", "r(5, 2, 4), r(3, 2, 3), r(3, 2, 4)"),
    ("TransformerEncoderLayer(4, 2, 8, 0.)", f"r(5, 2, 4), {CAUSAL}, None, True"),
    ("TransformerEncoderLayer(4, 2, 8, 0., 'gelu', norm_first=True, bias=False)", "r(5, 4)"),
    ("TransformerDecoderLayer(4, 2, 8, 0., nn.SiLU(), norm_first=True)", "r(5, 2, 4), r(3, 2, 4)"),
    ("TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8), 2).eval()", f"r(5, 2, 4), None, {MASK}"),
    ("TransformerDecoder(nn.TransformerDecoderLayer(4, 1, 8, 0.), 2)", "r(5, 4), r(3, 4)"),
    (
        "Transformer(4, 2, 1, 2, 8, 0., batch_first=True)",
        f"r(2, 5, 4), r(2, 5, 4), None, {CAUSAL}, None, {MASK}, None, {MASK}",
    ),
    ("Sequential(OrderedDict(a=nn.Linear(3, 3), b=nn.Tanh(), c=nn.Linear(3, 1)))[1:]", "r(3)"),
    ("DataParallel(nn.Linear(3, 2))", "r(4, 3)"),
    *((f"utils.{wrap}", "r(2, 3, 4)") for space in ("", "parametrizations.") for wrap in (
        f"{space}weight_norm(nn.Conv1d(3, 2, 2))", f"{space}weight_norm(nn.Linear(4, 2), dim=None)",
        f"{space}weight_norm(nn.Conv1d(3, 2, 2), dim=2)", f"{space}spectral_norm(nn.Linear(4, 3))",
        f"{space}spectral_norm(nn.ConvTranspose1d(3, 2, 2), n_power_iterations=2)",
        f"{space}spectral_norm(nn.Linear(4, 3)).eval()",
    )),
]  # fmt: skip

FUNCTIONS = [
    *(f"F.{name}(input=r(3, 4))" for name in "relu gelu sigmoid tanh silu softmax softmin".split()),
    *(f"x = r(9) * 1; F.{name}_(x); x" for name in "relu elu celu selu hardtanh leaky_relu".split()),
    *(f"F.{name}(r(9).bfloat16()).dtype" for name in "relu6 elu mish hardswish softplus".split()),
    *(
        f"F.grid_sample(r(2, 2, 3, 4), r(2, 3, 5, 2), '{mode}', '{padding}', {corners})"
        for mode in ("bilinear", "nearest", "bicubic")
        for padding in ("zeros", "border", "reflection")
        for corners in (False, True)
    ),
    *(
        f"F.interpolate(r(1, 2, 9, 7), {size}, mode='{mode}', {corners} antialias=True)"
        for mode in ("bilinear", "bicubic")
        for size in ("(4, 11)", "scale_factor=.4")
        for corners in ("", "align_corners=True,")
    ),
    "F.grid_sample(r(1, 2, 3, 4, 2), r(1, 2, 2, 3, 3))",
    "F.affine_grid(r(2, 2, 3), (2, 1, 3, 4)), F.affine_grid(r(1, 3, 4), (1, 1, 2, 1, 3), True)",
    "F.softmax(r(2, 3).half(), 1, dtype=torch.float32), F.log_softmax(r(2, 3), dim=0)",
    "F.normalize(r(3, 4)), F.normalize(r(3, 4), 1, 0), F.normalize(torch.zeros(2), dim=-1)",
    "F.layer_norm(input=r(3, 4), normalized_shape=(4,)), F.one_hot(input=n(3, 4), num_classes=3)",
    "F.linear(r(3, 4), r(4)), F.linear(r(3, 4), r(2, 4), r(1))",
    "F.upsample(r(1, 1, 2), 4), F.upsample_bilinear(r(1, 1, 2, 2), 3), F.upsample_nearest(r(1, 1, 2), 3)",
    "F.cross_entropy(r(5, 3), n(3, 5), None, None, 1, None, 'sum', .1)",
    "F.cross_entropy(r(2, 3), torch.tensor([-100, -100])), F.cross_entropy(r(2, 3), n(3, 2).byte())",
    "F.cross_entropy(r(2, 3).double(), n(3, 2)), nn.NLLLoss(None, False)(r(2, 3), n(3, 2))",
    "F.kl_div(r(3, 4), u(3, 4), reduction='batchmean'), F.mse_loss(r(3), r(3), False)",
    "F.mse_loss(r(3), r(3).double()), F.l1_loss(r(3), n(3, 3)), F.mse_loss(r(3), r().double())",
    "F.hardtanh(n(9, 5), 2, 5), F.relu6(n(9, 5)), F.embedding(n(3, 2).int(), r(3, 2))",
    "F.gumbel_softmax(torch.tensor([[0., 99], [99, 0]]), hard=True)",
    "F.multi_head_attention_forward(r(3, 2, 4), r(5, 2, 4), r(5, 2, 4), 4, 2, r(12, 4), r(12), None,"
    " None, False, 0., r(6, 4), r(6))",
    "F.multi_head_attention_forward(r(1, 2, 4), r(5, 2, 4), r(5, 2, 4), 4, 2, None, r(12), None, None,"
    " False, 0., r(6, 4), None, need_weights=False, use_separate_proj_weight=True,"
    " q_proj_weight=r(4, 4), k_proj_weight=r(4, 4), v_proj_weight=r(4, 4))",
    "nn.init.eye_(torch.ones(2, 3)), nn.init.dirac_(torch.ones(4, 3, 2, 3), 2)",
    "nn.init.constant_(r(2), 3), nn.init.ones_(r(2)), nn.init.zeros_(r(2)), nn.init.constant(r(1), 2)",
    "[nn.init.calculate_gain(name) for name in ('relu', 'tanh', 'leaky_relu', 'selu', 'conv2d')]",
    "nn.init._calculate_fan_in_and_fan_out(r(2, 3, 4)), nn.modules.utils._pair([2, 3])",
    "p = rnn.pack_sequence([r(1, 2), r(3, 2)], False); tuple(p), rnn.pad_packed_sequence(p)",
    "o, h = L(nn.LSTM(2, 3))(rnn.pack_padded_sequence(r(3, 2, 2), [1, 3], enforce_sorted=False));"
    " rnn.pad_packed_sequence(o, True, total_length=4), h",
    "rnn.pad_sequence([r(1), r(3)], True), rnn.unpad_sequence(r(2, 3), torch.tensor([1, 2]), True)",
    *(
        f"m = L(nn.Linear(3, 2)); m(r(4, 3)).sum().backward(); nn.utils.{call}, m.weight.grad"
        for call in (
            "clip_grad_norm_(m.parameters(), 1)", "clip_grad_norm_(m.weight, 99)",
            "clip_grad_norm_(m.parameters(), .5, 'inf')", "clip_grad_norm_([], 1)",
            "clip_grad_value_(m.parameters(), .3)", "parameters_to_vector(m.parameters())",
        )
    ),
    "m = nn.Linear(2, 2); nn.utils.vector_to_parameters(w(6), m.parameters()); m.state_dict()",
    "nn.utils.remove_weight_norm(L(nn.utils.weight_norm(nn.Linear(2, 2)))).state_dict()",
    "nn.utils.remove_spectral_norm(L(nn.utils.spectral_norm(nn.Linear(2, 2)))).state_dict()",
    "m = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2));"
    " m.load_state_dict(L(nn.utils.weight_norm(nn.Linear(2, 2))).state_dict());"
    " twin = copy.deepcopy(m); nn.utils.parametrize.remove_parametrizations(m, 'weight');"
    " m.state_dict(), type(m).__name__, type(twin).__name__",
    "m = L(nn.Linear(2, 2)); nn.utils.parametrize.register_parametrization(m, 'bias', nn.Tanh());"
    " m(r(2)), m.state_dict(), nn.utils.parametrize.is_parametrized(m, 'weight')",
    "e = nn.Embedding.from_pretrained(w(3, 2), padding_idx=0); e(n(3, 4)), e.weight.requires_grad",
    *(
        f"m = nn.{layer}; first = m.weight; x = r(3, 4, *[2] * {d}); {start}; L(m)(x),"
        " type(m).__name__, first is m.weight"
        for layer, d in (
            ("LazyLinear(3)", 1), ("LazyConv1d(2, 1, groups=2)", 1), ("LazyConv2d(2, 2)", 2),
            ("LazyConv3d(2, 1, bias=False)", 3), ("LazyBatchNorm1d()", 0),
            ("LazyBatchNorm2d(.1)", 2), ("LazyBatchNorm3d()", 3),
        )
        for start in ("m(x)", f"other = nn.{layer}; other(x); m.load_state_dict(other.state_dict())")
    ),
    "nn.Embedding(3, 2, 1).weight[1].detach()",
    "m = L(nn.Transformer(4, 2, 1, 1, 8, batch_first=True).encoder).eval();"
    f" torch.no_grad()(m)(r(2, 5, 4), None, {MASK}), torch.no_grad()(m)(r(2, 5, 4), None, {MASK}.flip(1))",
]  # fmt: skip

# Each starts from `m = model()`.
MODULES = [
    "repr(m), m.state_dict(), dict(m.state_dict()._metadata), type(m.state_dict()).__name__",
    *(
        f"[name for name, _ in m.named_{what}]"
        for what in (
            "parameters()", "parameters('p', False)", "parameters(remove_duplicate=False)",
            "buffers()", "buffers(recurse=False)", "children()", "modules()", "modules(prefix='p')",
            "modules(remove_duplicate=False)", "modules({m.body})",
        )
    ),
    "list(m._parameters), list(m._buffers), list(m._modules), list(m.body._modules)",
    "list(m.body[0]._parameters.items()), 'scale' in m._parameters, len(m._modules)",
    "m._parameters['scale'] = w(2); m.scale, next(m.parameters())",
    "m._modules['body'] = nn.Tanh(); m.body._buffers['b'] = w(1); m.state_dict(), repr(m)",
    "del m._modules['body'], m._buffers['count']; list(m.state_dict()), hasattr(m, 'body')",
    "m.body._modules = OrderedDict(list(m.body._modules.items())[::-1]); repr(m.body)",
    "m.late = None; m.a = nn.Tanh(); m.late = nn.ReLU(); m.body = None; repr(m)",
    "vars(m)['hidden'] = nn.Linear(1, 1); list(m.state_dict())",
    "m.count = w(2); m.cache = w(1); m.b = nn.Buffer(w(1)); m.c = nn.Buffer(w(1), persistent=False);"
    " m.state_dict(), list(m.buffers())",
    "m.count = nn.Parameter(w(1)); del m.scale; m.scale = w(1); list(m.state_dict())",
    "m.register_buffer('cache', w(1)); m.register_parameter('p', None); list(m.state_dict())",
    "seen = []; m.apply(lambda each: seen.append(type(each).__name__)); seen",
    "m.get_submodule('body.1').eps, m.get_parameter('body.0.weight'), m.get_buffer('count')",
    "m.set_submodule('body.1', nn.Tanh()); m.body.add_module('x', nn.ReLU()); repr(m.body)",
    *(
        f"[t.dtype for t in m.{cast}.state_dict().values()], m.cache.dtype"
        for cast in (
            "half()", "bfloat16().float()", "double().cpu()", "type(torch.float64)",
            "to(torch.device('cpu'), torch.half, non_blocking=True)", "to(w(1).double())",
            "to_empty(device='cpu')", "type(torch.DoubleTensor)",
        )
    ),
    "nn.Conv2d(2, 2, 2).to(memory_format=torch.channels_last).weight.stride()",
    "m._apply(lambda t: t * 2).state_dict()",
    "repr(m.load_state_dict(m.state_dict())), tuple(m.load_state_dict({'body.x.y': w(1)}, False))",
    "s = {k: v.double() for k, v in m.state_dict().items()}; m.load_state_dict(s, assign=True);"
    " m.state_dict(), isinstance(m.scale, nn.Parameter), m.scale.requires_grad",
    "tuple(m.load_state_dict({k: v for k, v in m.state_dict().items() if 'batches' not in k}))",
    "m._register_load_state_dict_pre_hook(lambda s, p, *rest: s.update(scale=s.pop('old')));"
    " m.register_load_state_dict_post_hook(lambda module, keys: keys.missing_keys.clear());"
    " m.load_state_dict({'old': w(2)}); m.scale",
    "m.body._register_state_dict_hook(lambda module, s, p, meta: s.__delitem__(p + '0.weight'));"
    " list(m.state_dict(prefix='x.'))",
    "m = Versioned(); m.load_state_dict({'_extra_state': 5, 'old': w(1)}); m.state_dict()",
    *(f"twin = {how}; twin(r(3, 2)), repr(twin), twin.body[0] is twin.again" for how in (
        "copy.deepcopy(m)", "pickle.loads(pickle.dumps(m))",
    )),
    "m.body.register_forward_pre_hook(lambda module, args: args[0] * 2);"
    " m.body.register_forward_hook(lambda module, args, out: out + args[0]);"
    " m.body.register_forward_hook(lambda module, args, out: out * 3, prepend=True); m(r(3, 2))",
    "m.register_forward_pre_hook(lambda module, a, k: (a, {'x': k['x'] + 1}), with_kwargs=True);"
    " m.register_forward_hook(lambda module, a, k, out: out * k['x'], with_kwargs=True); m(x=r(3, 2))",
    "m.register_forward_hook(lambda *a: 1).remove(); len(m._forward_hooks), m(r(3, 2))",
    "seen = []; note = lambda module, *gradients: seen.append(gradients);"
    " [each.register_full_backward_hook(note) for each in m.body];"
    " m.register_full_backward_pre_hook(lambda module, g: (g[0] * 2,));"
    " m(w(3, 2)).square().sum().backward(); seen, m.scale.grad",
    "m.register_full_backward_hook(lambda module, g, _: (g[0].clamp(min=0),)); m(r(3, 2))",
    "isinstance(m.body, nn.ModuleList), isinstance(m.body[1], nn.modules.batchnorm._BatchNorm),"
    " isinstance(nn.Conv1d(1, 1, 1), nn.modules.conv._ConvNd), isinstance(nn.ReLU6(), nn.Hardtanh),"
    " isinstance(nn.L1Loss(), nn.modules.loss._Loss), isinstance(nn.GRU(1, 1), nn.RNNBase),"
    " isinstance(m.scale, torch.Tensor), type(m.scale * 1) is torch.Tensor, repr(m.scale)",
    "s = m.body + nn.Sequential(nn.Tanh()); s.insert(1, nn.ReLU()); del s[0]; repr(s * 2)",
    "s = nn.ModuleList([nn.Tanh(), nn.Tanh(), None]); s.add_module('x', nn.ReLU()); repr(s), len(s)",
    "d = nn.ModuleDict({'b': nn.Tanh(), 'a': m.again}); d.update([('c', nn.ReLU())]); d.pop('b');"
    " repr(d), list(d), 'a' in d, len(d), d.a is d['a'], d.state_dict()",
    "p = nn.ParameterList([w(1), m.scale]); p.append(3); p += [w(2)]; p[0] = w(3);"
    " p.state_dict(), len(p), p[-1], list(p[1:3])",
    "p = nn.ParameterDict({'b': w(1), 'a': m.scale}); p['c'] = w(2); del p['b'];"
    " p.state_dict(), list(p.items()), p.get('z'), p.a",
    "layer = Scaled(2, 3); layer.weight, isinstance(layer, nn.Linear)",
]  # fmt: skip

ERRORS = [
    ("m.scale = w(2)", TypeError),
    ("m.body = 3", TypeError),
    ("m.count = 3", TypeError),
    ("m.absent", AttributeError),
    ("m.get_submodule('body.7')", AttributeError),
    ("m.add_module('a.b', nn.Tanh())", KeyError),
    ("m.register_parameter('p', w(1))", TypeError),
    ("m.load_state_dict({})", RuntimeError),
    ("m.load_state_dict({'scale': w(3)}, False)", RuntimeError),
    ("nn.Embedding(2, 2)(torch.tensor([-1]))", IndexError),
    ("F.nll_loss(r(1, 2), torch.tensor([-1]))", IndexError),
    ("F.cross_entropy(r(1, 2), torch.tensor([2]))", IndexError),
    ("F.binary_cross_entropy(u(2, 1), u(2))", ValueError),
]
