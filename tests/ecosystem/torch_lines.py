"""Lines of PyTorch code, one to a line, which must give the same in the dialect.

x and y are float32 of shape (3, 4), t is (2, 3, 4), m is (4, 4) and positive definite, v is (4,), p
is positive and like x, and s has rank 0. All of them require gradients. n is int64 and like x, with
ties, u is uint8, b is bool, and i is the indices [2, 0, 2]. The last statement is the result.
"""

# ruff: noqa: E501

UNARY = """
    abs absolute acos acosh arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh ceil
    cos cosh deg2rad digamma erf erfc erfinv exp exp2 expm1 fix floor frac isfinite isinf isnan
    isneginf isposinf lgamma log log10 log1p log2 logical_not logit nan_to_num neg negative positive
    rad2deg reciprocal relu round rsqrt sgn sigmoid sign signbit sin sinc sinh sqrt square tan tanh
    trunc conj conj_physical resolve_conj clone detach angle
""".split()
BINARY = """
    add sub subtract mul multiply div divide true_divide floor_divide remainder fmod pow maximum
    minimum fmax fmin copysign logaddexp atan2 arctan2 hypot eq ne not_equal lt less le less_equal
    gt greater ge greater_equal logical_and logical_or logical_xor xlogy
""".split()
OPERATORS = "+ - * / // % ** == != < <= > >=".split()
REDUCTIONS = """
    sum prod mean nansum nanmean amax amin max min argmax argmin median var std var_mean std_mean
    any all
""".split()

LINES = """
x.shape, x.size(), x.size(0), x.size(-1), x.size(dim=1), x.shape[1:], x.shape[-1], x.shape.numel()
x.shape + (2,), (2,) + x.shape, x.shape[:1] * 2, x.shape == (3, 4), x.shape == [3, 4], torch.Size([1, 2])
str(x.shape), str(x.dtype), repr(n.dtype), str(x.device), repr(x.device), str(x.layout)
x.dim(), x.ndim, x.ndimension(), x.numel(), x.nelement(), torch.numel(x), len(x), x.element_size()
x.stride(), x.T.stride(0), x[1:].storage_offset(), x.itemsize, x.nbytes, x.get_device()
x.is_cuda, x.is_cpu, x.is_sparse, x.is_meta, x.is_mps, x.is_leaf, x.is_nested, x.is_quantized, x.is_xpu
x.is_floating_point(), torch.is_floating_point(n), x.is_complex(), torch.is_complex(x), torch.is_tensor(x), torch.is_tensor(3)
x.data_ptr() == x.view(-1).data_ptr(), x[1].data_ptr() - x.data_ptr(), x.data_ptr() == y.data_ptr()
x.dtype is torch.float32, x.dtype == torch.float, n.dtype in (torch.int, torch.long), x.dtype == np.float32
isinstance(x.dtype, torch.dtype), isinstance(x.device, torch.device), isinstance(x.shape, torch.Size), x.layout == torch.strided
[(d.is_floating_point, d.is_complex, d.is_signed, d.itemsize) for d in (torch.half, torch.uint8, torch.cfloat, torch.short)]
torch.bool, torch.int8, torch.int16, torch.int32, torch.int64, torch.uint16, torch.uint32, torch.uint64, torch.bfloat16
torch.double, torch.cdouble, torch.float16, torch.float64, torch.complex64, torch.complex128, torch.get_default_dtype()
d = torch.device('cuda', 1); d.type, d.index, str(d), repr(d), d == torch.device('cuda:1'), torch.device('cpu').index
x.device == torch.device('cpu'), torch.get_default_device(), isinstance(torch.strided, torch.layout), isinstance(torch.channels_last, torch.memory_format)
f = torch.finfo(torch.bfloat16); f.min, f.max, f.eps, f.tiny, f.bits, torch.finfo().eps, torch.finfo(torch.half).resolution
torch.iinfo(torch.int8).min, torch.iinfo(torch.long).max, torch.pi, torch.e, torch.inf, torch.nan, torch.newaxis
torch.promote_types(torch.uint8, torch.int8), torch.result_type(n, 1.5), torch.result_type(x, s.double()), torch.result_type(1, 2.0), torch.can_cast(torch.float, torch.int)
torch.__version__ >= '2.1', torch.__version__ < (3, 0), torch.__version__ > '2.9.1', int(torch.__version__.split('.')[0])
x * s.double(), s.double() * x, x + np.float64(2), np.float64(2) * x, x ** np.float64(2), n.int() + torch.tensor(1), u + torch.tensor(1)
n * s.double(), n * np.float64(0.5), n.int() * np.int64(2), b + torch.tensor(1), b * 2.5, s * s.double(), n.sum() * 0.5
x.half() * s, x.bfloat16() + s.double(), x.half() * n, x.half() + x.bfloat16(), u + n.char(), n / n.int().clamp(1)
torch.where(b, x, s.double()), torch.where(b, 1.0, 0.0), torch.where(b, n, 0), torch.where(b, 0, x), x.where(b, y)
torch.maximum(x, s.double()), torch.max(x, s.double()), x.clamp(min=s.double()), torch.add(x, s.double(), alpha=2)
torch.pow(2, x), torch.add(1, x), torch.mul(2, 3), torch.div(1, p), torch.sub(1.0, n), torch.rsub(x, 1), 2 ** n.abs(), 0.5 ** n
x.detach() * torch.tensor(1j, dtype=torch.cdouble), n * 1j
x.detach() + np.ones(4), x.detach() * np.arange(4), n / np.arange(1, 5), n == np.arange(4)
torch.div(n, 2, rounding_mode='floor'), torch.div(n, -2, rounding_mode='trunc'), x.div(0.3, rounding_mode='trunc'), n.fmod(-2), n.fmod(1.5), n % -2
n & 3, n | n.flip(0), n ^ 1, ~n, ~b, n << 2, n >> 1, 1 << n.abs(), b & ~b, b | b.flip(0)
torch.bitwise_and(n, 3), torch.bitwise_or(n, n), torch.bitwise_xor(b, b), torch.bitwise_not(u), torch.bitwise_left_shift(n, 1), torch.bitwise_right_shift(n, 1)
torch.nextafter(x.detach(), y.detach()), torch.heaviside(n, n + 5), torch.polygamma(1, p)
torch.round(x * 100, decimals=1), torch.round(x * 100, decimals=-1), torch.tensor([0.5, 1.5, float('nan')]).sign(), b.sign()
torch.clamp(x, -0.5, 0.5), torch.clip(x, max=0.1), torch.clamp_min(x, 0), torch.clamp_max(x, y), n.clamp(0.5, 1.5), x.clamp(1, 0)
torch.lerp(x, y, 0.3), torch.lerp(x, y, p), torch.addcmul(x, y, p, value=2), torch.addcdiv(x, y, p, value=-1), torch.logit(p, eps=0.3)
w = torch.tensor([float('nan'), float('inf'), -float('inf'), 1]); w.nan_to_num(), torch.nan_to_num(w, 2.0, 3.0, 4.0), w.nansum(), w.isclose(w), w.isclose(w, equal_nan=True), w.erfinv()
torch.tensor([0.0, 1e-20, 0.999999, -1.0, 2.0], dtype=torch.double).erfinv(), torch.xlogy(torch.zeros(3), torch.tensor([0.0, -1.0, float('nan')]))
torch.equal(x, x.clone()), x.equal(x[0]), torch.allclose(x, x + 1e-9), x.allclose(y), torch.isclose(x, y, atol=1.0), x == None
w = x.clone(); w.add_(y, alpha=2).mul_(p).div_(2).sub_(1).clamp_(-1, 1).pow_(2).neg_().exp_()
w = x.clone(); w.add_(2, y); w.addcmul_(0.5, y, p); w.addcdiv_(y, p, value=3); w.lerp_(y, 0.1); w
w = x.detach().clone(); torch.relu_(w), torch.sigmoid_(w), torch.tanh_(w), torch.clamp_(w, 0.6), torch.nan_to_num_(w)
w = x.detach() * 9; w.clamp_min_(-5).clamp_max_(5).fmod_(4).round_(decimals=1).frac_().cumsum_(0).sign_().cumprod_(1)
w = p.detach() / 2; w.logit_().tanh_().erfinv_().divide_(2).nan_to_num_()
w = n.clone(); w.div_(2, rounding_mode='floor'); w += 1; w *= n; w //= 2; w %= 5; w
w = x.clone(); w += s.double(); w /= np.float64(2); w[0] -= 1; w
u.sum(), u.sum(1), u.prod(), u.cumsum(0), u.cumprod(0), b.sum(), n.int().sum(), u.any(), u.all(0), b.cumsum(1)
x.sum(dim=[0, 1]), x.sum(()), x.sum(axis=1, keepdims=True), n.sum(dtype=torch.float), n.mean(dtype=torch.double), s.sum(0), s.mean(-1, True), t.amax((0, 2))
x - x.max(-1, keepdim=True)[0], torch.max(x, 1).indices, x.min(dim=0).values, torch.min(x, y), x.max(other=y), s.max(0), x.max(axis=1)
w = n.float().requires_grad_(); (w.max(1).values.sum() + w.min() + w.amax(0).sum() + w.median()).backward(); w.grad
x.var(unbiased=False), x.std(False), x.var(1, False), x.var(1, True, True), x.std(dim=(0, 1), correction=2), torch.var_mean(x, 0, unbiased=False, keepdim=True)
torch.aminmax(x.detach()), torch.aminmax(n, dim=1, keepdim=True).max, torch.logsumexp(x, 1), t.logsumexp((0, 1), keepdim=True), torch.count_nonzero(n, 0)
torch.norm(x), x.norm(1), x.norm(dim=1), x.norm(p=3, dim=-1, keepdim=True), torch.norm(x, float('inf')), t.norm('fro', (1, 2)), torch.dist(x, y, 1)
torch.quantile(x, 0.3), x.quantile(torch.tensor([0.1, 0.5]), 1, True), [x.quantile(0.4, 0, interpolation=k) for k in ('lower', 'higher', 'nearest', 'midpoint')]
w = x.masked_fill(x > 1, float('nan')); w.nanmedian(), torch.nanmedian(w, 1, True), w.nanquantile(torch.tensor([0.2, 0.7]), 1), torch.nanquantile(w, 0.4, interpolation='lower')
w = x.detach(); torch.histogram(w, 4), w.histogram(torch.tensor([-1.0, 0.0, 2.0]), weight=p.detach(), density=True), torch.histogram(w, 3, range=(0, 1)), torch.histogramdd(w[:, :2], [2, 3], range=[-3, 3, -2, 2])
torch.poisson(torch.zeros(2, 3)), torch.binomial(torch.tensor([4.0, 7.0]), torch.tensor([1.0, 0.0]))
torch.mode(n).values, n.mode(0, True).values, torch.cummax(n, 1), torch.cummin(x, 0), torch.tensor([1.0, float('nan'), 2.0]).median(0), torch.tensor([1.0, float('nan'), 2.0]).cummax(0)
torch.cumsum(x, 1), torch.cumprod(x, dim=0), x.cumsum(0, dtype=torch.double), torch.diff(x), x.diff(dim=0, prepend=y)
torch.softmax(x, 1), x.softmax(dim=0, dtype=torch.double), torch.log_softmax(x, -1), torch.layer_norm(x, (4,), v, v, 1e-5)
torch.sort(x), x.sort(0, descending=True), n.sort(stable=True, descending=True), torch.argsort(x, dim=0), torch.topk(x, 2), x.topk(1, 0, largest=False), torch.kthvalue(x, 2)
torch.unique(n), n.unique(return_inverse=True, return_counts=True), torch.unique(b, dim=1, return_inverse=True), torch.unique_consecutive(n, return_counts=True), b.unique_consecutive(True, dim=0)
torch.bincount(u.flatten()), torch.bincount(i, v[:3].detach(), minlength=5), i.bincount(i), torch.histc(x.detach(), 4), torch.histc(x.detach(), bins=3, min=-1, max=1)
e = torch.tensor([-1.0, 0.0, 1.0]); torch.bucketize(n, e), torch.searchsorted(e, x.detach(), right=True), torch.searchsorted(e, 0.0, side='right', out_int32=True), torch.searchsorted(n.sort()[0], n), torch.isin(n, i)
x @ m, torch.matmul(t, v), torch.mm(x, m), torch.bmm(t, t.mT), torch.mv(x, v), torch.dot(v, v), torch.outer(v, v), torch.ger(v, v), torch.inner(x, y), torch.kron(x, v)
torch.addmm(v, x, m, beta=2), torch.addmv(v, m, v), torch.addbmm(m, t.mT, t), torch.baddbmm(v, t.mT, t, beta=0.5, alpha=2), (t.mT @ t).baddbmm_(t.mT, t)
torch.einsum('ij,kj->ik', x, y), torch.einsum('bij,j', [t, v]), torch.tensordot(t, x), torch.tensordot(t, m, dims=([2], [0])), torch.cdist(x, y), torch.cdist(t, t + 1, p=1)
torch.cov(x), torch.corrcoef(x), v.cov(correction=0), torch.cross(x[:, :3], y[:, :3], dim=1), x.cross(y)
torch.inverse(m), torch.det(m), torch.logdet(m), torch.slogdet(m)[1], torch.matrix_power(m, 2), torch.pinverse(m.detach()), torch.cholesky(m.detach())
L = torch.linalg; L.norm(x), L.norm(x, 1, dim=1), L.norm(x, 1), L.norm(t, dim=(0, 2), keepdim=True), L.vector_norm(t, 3, (0, 1)), L.matrix_norm(t, 'fro', keepdim=True)
L = torch.linalg; L.inv(m), L.det(m), L.slogdet(m).logabsdet, L.solve(m, v), L.solve(m, x, left=False), L.cholesky(m), L.matrix_power(m, 3), L.solve_triangular(m, x.T, upper=True)
L = torch.linalg; a = m.flip(0); *L.lu(a), *L.lu_factor(x), L.lu_solve(*L.lu_factor(a), x.T), L.cond(m), L.cond(m.detach(), 1), L.tensorinv(m, 1), L.tensorsolve(m, v), *L.qr(x.detach(), 'r')
L = torch.linalg; *L.lstsq(x.T.detach(), m.detach()), *L.lstsq(x.T.detach(), v.detach(), driver='gelsd'), L.lstsq(x, y).solution, L.solve_triangular(m, x, upper=False, left=False, unitriangular=True)
L = torch.linalg; *L.cholesky_ex(m), *L.inv_ex(m), *L.solve_ex(m, v), *L.lu_factor_ex(x), L.cholesky_ex(m, upper=True).L
L = torch.linalg; a = torch.stack([m, m * torch.tensor([1., 1, 0, 1]), -m]).detach(); c, i = L.cholesky_ex(a, upper=True), L.inv_ex(a); c.info, c.L[0], i.info, i.inverse[::2], L.solve_ex(a, v).info, L.lu_factor_ex(a).info
c = torch.linalg.cholesky(m); torch.cholesky_solve(x.T, c), c.cholesky_inverse(), torch.cholesky_inverse(c.T, upper=True), *torch.triangular_solve(x.T, m, transpose=True)
L = torch.linalg; L.matmul(x, m), L.multi_dot([x, m, v]), L.vecdot(x, y), L.cross(x[:, :3], y[:, :3]), L.diagonal(t)
L = torch.linalg; a = m.detach(); L.svd(a).S, L.svdvals(a), L.eigh(a).eigenvalues, L.eigvalsh(a, 'U'), L.qr(a).R.abs(), L.pinv(a), L.matrix_rank(a), L.eig(a)[0].real.sort()[0], L.eigvals(a).abs().max()
F = torch.fft; a = x.detach(); F.fft(a), F.ifft(a, dim=0, norm='ortho'), F.rfft(a, 6), F.irfft(F.rfft(a)), F.fft2(a), F.ifft2(a), F.rfft2(a), F.irfft2(F.rfft2(a)), F.hfft(a), F.ihfft(a)
F = torch.fft; a = t.detach(); F.fftn(a), F.ifftn(a, dim=1), F.rfftn(a, s=(2, 2)), F.irfftn(F.rfftn(a)), F.fftshift(a, dim=(1, 2)), F.ifftshift(a), F.fftfreq(5, 0.1), F.rfftfreq(4)
S = torch.special; S.expit(x), S.gammaln(p), S.psi(p), S.ndtr(x), S.entr(p), S.erf(x), S.logit(p), S.softmax(x, 0), S.xlogy(x, p), S.polygamma(1, p)
c = torch.complex(x.detach(), y.detach()); c, c.real, torch.imag(c), torch.real(c), c.abs(), c.angle(), c.mH, torch.view_as_real(c), torch.polar(p.detach(), x.detach())
w = x.detach().clone(); c = torch.view_as_complex(w.view(3, 2, 2)); c.mul_(2); w, c, w.cfloat(), w.cdouble()
x.view(-1), x.view(2, 6), x.view((4, 3)), x.view(size=(12,)), x.view_as(y), torch.reshape(x, (2, -1)), x.reshape(shape=[6, 2]), torch.flatten(t, 1), torch.ravel(x.T), torch.unflatten(x, 1, (2, -1))
x.view(torch.int32), x.detach().bfloat16().view(torch.int16).view(torch.bfloat16), n.view(dtype=torch.uint8)
torch.transpose(t, 0, 2), t.transpose(dim0=1, dim1=-1), torch.permute(t, (2, 0, 1)), torch.t(x), x.H, torch.adjoint(t), torch.swapaxes(t, 0, 1), torch.swapdims(t, 1, 2), torch.movedim(t, 0, -1), torch.moveaxis(t, 1, 0)
torch.unsqueeze(x, -1), torch.squeeze(x[None]), x.squeeze(0), x[None, :, None].squeeze((0, 2)), v.expand(2, -1), torch.broadcast_to(v, (3, 4)), torch.broadcast_tensors(x, v), torch.broadcast_shapes((3, 1), (4,))
w = x.clone(); w.unsqueeze_(0).transpose_(1, 2).squeeze_(0).t_()
w = n.clone(); w.resize_(2, 3).clone(), w.resize_as_(i).clone(), w.resize_(50)[:3]
v.repeat(2, 3), torch.tile(x, (2,)), torch.repeat_interleave(x, 2, dim=0), v.repeat_interleave(torch.tensor([1, 0, 2, 1])), torch.repeat_interleave(i), torch.roll(x, 1, 1), x.roll(shifts=(1, 2), dims=(0, 1))
torch.flip(t, [0, 2]), x.flip(0, 1), x.flip(dims=(1,)), torch.fliplr(x), torch.flipud(x), [torch.rot90(x, k) for k in range(4)], reversed(v)
w = n.clone(); w.flip(0).zero_(); w.diag().zero_(); w
torch.split(x, 3, 1), x.split([1, 2]), torch.split_with_sizes(x, [3, 1], 1), torch.chunk(x, 2), torch.unbind(x, 1), torch.tensor_split(x, 3, 1), x.tensor_split([1, 2]), torch.hsplit(x, 2), torch.vsplit(x, 3)
torch.narrow(x, 1, 1, 2), torch.select(t, 1, -1), x.unfold(1, 2, 1), torch.as_strided(x, (2, 2), (1, 2), 1), torch.diagonal(x, 1)
torch.cat([x, y]), torch.cat((x, n), dim=1), torch.concat([v, v]), torch.concatenate([x, y], axis=-1), torch.cat([torch.tensor([]), x]), torch.stack([x, y], dim=2), torch.stack([s, s])
torch.hstack([x, y]), torch.hstack([v, s]), torch.vstack([x, v]), torch.row_stack([v, v]), torch.dstack([x, y]), torch.column_stack([v, m]), torch.block_diag(x, v)
torch.atleast_1d(s), torch.atleast_2d(v, s), torch.atleast_3d([x, v]), torch.meshgrid(v, v[:2], indexing='xy'), torch.meshgrid([i, i[:2]]), torch.cartesian_prod(i, i[:2]), torch.combinations(v)
torch.tril(x), torch.triu(x, diagonal=1), b.tril(-1), torch.diag(v), torch.diag(x, 1), torch.diag_embed(x, 1), torch.trace(m), m.clone().fill_diagonal_(0), torch.tril_indices(3, 4), torch.triu_indices(3, 3, 1)
x[0], x[-1, 1], x[:, 1:3], x[..., None], x[::2], x[i], x[:, i], x[i, i], x[b], x[b[:, 0]], x[[0, 2]], x[[0, 1], [1, 2]], x[range(3), i], x[np.array([1])], x[np.int64(1)]
t[0, :, i], t[:, 0, i], t[i[:1] - 1, :, 0], t[0, ..., i], t[0, None, :, i], t[i[1], :, i], t[0, b], t[[0], :, [1]], t[True], x[i[:, None], i], x[[]], x[i.int()]
x[[[0, 1], [1, 2]]], x[b.byte()], x[[True, False, True]], t[[slice(None), 0]], x[i[1]:i[0]], [7, 8, 9][i[:1]], x[[i[0], i[1]]]
w = t.clone(); w[0, :, i[:2]] = x[:, :2]; w[1][b] = 0; w[:, 1, -1] = s; w[w > 1] *= 2; w[..., 0] = torch.tensor([1, 2, 3]); w
w = n.clone(); w[0] = 2.7; w[1, i[0]] = True; w[2, :2] = torch.tensor([1.5, 2.5]); w[i[1]][1] = 9; w
torch.gather(x, 1, n.abs()), x.gather(dim=0, index=i[None]), torch.index_select(x, 1, i), torch.take(x, i), torch.take_along_dim(x, n.abs(), 1), torch.masked_select(x, b[0]), torch.masked_fill(x, b, -9)
torch.scatter(x, 1, i[:, None], y[:, :1]), x.scatter(1, i[:, None], 1.0), torch.scatter_add(x, 0, n.abs() % 3, y), torch.scatter_reduce(x, 0, n.abs() % 3, y, 'amax')
torch.index_add(x, 0, i, y, alpha=2), torch.index_copy(x, 0, i[:2], y[:2]), torch.index_fill(x, 1, i, 5), torch.index_put(x, (i,), y, accumulate=True), x.index_put((i[:2], i[:2]), s), torch.masked_scatter(x, b, y)
torch.nonzero(n), b.nonzero(as_tuple=True), torch.where(b), torch.argwhere(b)
x.to(torch.half), x.to('cpu', torch.double), x.to(n), x.to(dtype=torch.int, non_blocking=True), x.to(torch.device('cpu'), non_blocking=True) is x, x.to(copy=True) is x, x.to(torch.float, False, True) is x, x.cpu() is x
(x * 300).byte(), (x * 300).char(), x.short(), x.int(), x.long(), x.bool(), n.float(), x.double(), x.half(), x.bfloat16(), x.type_as(n)
x.type(), b.type(), x.type(torch.long), n.type(torch.FloatTensor), x.type('torch.DoubleTensor'), n.type(x.type())
w = t[None].to(memory_format=torch.channels_last); w.stride(), w.is_contiguous(), w.contiguous(memory_format=torch.contiguous_format).stride(), w.clone(memory_format=torch.preserve_format).stride()
x.tolist(), s.item(), int(n[0, :1]), float(v[:1].detach()), bool(b[:1, :1]), complex(s.detach()), f'{s:.2f}', f'{s}', f'{i}', list(i), 2 in i, x.numpy(force=True), n.numpy()
np.asarray(n), np.array([s.detach(), s.detach()]), np.concatenate([n, n]), np.exp(x.detach()), np.argmax(n), np.stack([i, i]), np.allclose(n, n), np.maximum(x.detach(), 0), np.where(b, 1, 0)
w = pickle.loads(pickle.dumps((x, n, x.shape, x.dtype, x.device))); w[0].requires_grad, w[0].detach(), w[1:]
x.note = [1]; w = copy.deepcopy(x); w.note, w.note is x.note, w.requires_grad, w.data_ptr() == x.data_ptr(), copy.copy(n).data_ptr() == n.data_ptr(), pickle.loads(pickle.dumps(x)).note
old = x.data; x.data = x.data.double()[:2]; old, x.dtype, x.shape, x.requires_grad, x.data.requires_grad
x.data.mul_(2); x.data -= 1; x.data[0] = 0; x * x
w = x * 2; w.data = w.data.round(); w * y
torch.tensor([1, 2.0]), torch.tensor(3), torch.tensor([[True]]), torch.tensor(np.ones(2)), torch.tensor([np.float64(1), 2]), torch.tensor([np.float32(1), 2.0]), torch.tensor([]), torch.tensor(range(3)), torch.tensor(np.int32(2))
torch.tensor([s, s]), torch.tensor([v[:1], v[1:2]]), torch.tensor([s, 1.0]), torch.tensor([np.ones(2), np.ones(2)]), torch.tensor(x.shape), torch.tensor([1.7], dtype=torch.long), torch.tensor([1], dtype=float), torch.tensor(x), torch.tensor([[], []])
torch.tensor([1.0], requires_grad=True).requires_grad, torch.as_tensor(x) is x, torch.as_tensor([1, 2], dtype=torch.float), torch.as_tensor(x, dtype=torch.double), torch.asarray([1.5]), torch.scalar_tensor(2)
a = np.zeros(2); torch.from_numpy(a).add_(1); torch.as_tensor(a).add_(1); torch.tensor(a).add_(1); torch.from_dlpack(a).add_(1); a, torch.frombuffer(bytearray(range(8)), dtype=torch.int16, offset=2)
torch.Tensor([1, 2]), torch.Tensor(2, 3).shape, torch.Tensor(), torch.Tensor(np.ones(2)), torch.Tensor(x.shape).shape, torch.LongTensor([1.0]), torch.FloatTensor(3).shape, n.new([1]), x.new(2, 2).shape, x.new()
torch.DoubleTensor([1]), torch.HalfTensor([1]), torch.BFloat16Tensor([1]), torch.IntTensor([1]), torch.ShortTensor([1]), torch.CharTensor([1]), torch.ByteTensor([1]), torch.BoolTensor([1]), torch.LongTensor(np.arange(2))
isinstance(x, torch.FloatTensor), isinstance(x, torch.LongTensor), isinstance(x, torch.Tensor), isinstance(x, torch.autograd.Variable)
torch.zeros(2, 3), torch.ones((2,), dtype=torch.int), torch.zeros(size=(1,), device='cpu'), torch.zeros(()), torch.empty(0, 2), torch.ones(x.shape, layout=torch.strided), torch.empty_strided((2, 3), (1, 2)).stride()
torch.full((2,), 1), torch.full([2], 1.5), torch.full((1,), True), torch.full(size=(1,), fill_value=np.float64(2)), torch.full((2,), s.detach()), torch.eye(2), torch.eye(2, 3, dtype=torch.bool)
torch.arange(3), torch.arange(1, 2, 0.25), torch.arange(end=2.0), torch.arange(5, 0, -2), torch.arange(0, 4, 2, dtype=torch.float), torch.arange(i[0]), torch.linspace(0, 1, steps=3), torch.linspace(0, 5, 4, dtype=torch.long), torch.logspace(0, 2, 3)
torch.hann_window(4), torch.hamming_window(5, periodic=False), torch.hann_window(1)
torch.zeros_like(x), torch.ones_like(n, dtype=torch.bool), torch.full_like(n, 2.5), torch.empty_like(x.T).stride(), torch.zeros_like(v.expand(2, 4)).stride(), x.new_zeros(2), n.new_ones((1, 2)), x.new_full((2,), 3), n.new_tensor([1.5])
[(w.shape, w.dtype) for w in (torch.rand(2, 3), torch.randn((2,), dtype=torch.double), torch.randn(size=()), torch.randint(3, (2,)), torch.randint(1, 3, size=(2,)), torch.randperm(3), torch.rand_like(x), torch.randn_like(v), torch.randint_like(x, 3))]
[(w.shape, w.dtype) for w in (torch.normal(0, 1, (2,)), torch.normal(x, 1), torch.normal(0.0, p), torch.bernoulli(p), torch.multinomial(p, 2), n.clone().random_(3), torch.empty(2).uniform_(-1, 1), torch.empty(2).exponential_())]
torch.manual_seed(1); a = torch.randn(3); state = torch.get_rng_state(); c = torch.rand(2); torch.set_rng_state(state); c.equal(torch.rand(2)), torch.initial_seed(), a.equal(torch.randn(3, generator=torch.Generator().manual_seed(1)))
g = torch.Generator().manual_seed(5); state = g.get_state(); a = torch.randperm(99, generator=g); g.set_state(state); [a.equal(torch.randperm(99, generator=g)) for _ in 'ab'], g.initial_seed(), g.device
torch.manual_seed(2) is torch.default_generator, torch.seed() == torch.random.initial_seed()
w = torch.empty(0); torch.add(n, 1.5, out=w) is w, w, torch.zeros(2, out=torch.empty(2)), torch.max(n, 1, out=(n.new(), n.new())), torch.cat([i, i], out=n.new()), torch.exp(input=x), torch.sum(input=x, dim=0)
(x * y).sum().backward(); x.grad.max(0), x.grad.size(), torch.autograd.grad((x**3).sum(), x, create_graph=True, only_inputs=True)
torch.autograd.backward([x * 2], [torch.ones(3, 4)]); x.grad, torch.autograd.Variable(x, requires_grad=True).is_leaf, torch.autograd.gradcheck(torch.sin, v.double())
A = torch.autograd.functional; A.jacobian(torch.sin, v), A.hessian(lambda w: w.prod(), v, vectorize=True)
torch.no_grad()(lambda: x * 2)(), torch.inference_mode()(lambda: x * 2)(), torch.set_grad_enabled(False)(lambda: x * 2)(), torch.enable_grad()(torch.is_grad_enabled)()
torch.backends.cudnn.benchmark = False; torch.backends.cuda.matmul.allow_tf32 = False; torch.cuda.manual_seed_all(0); torch.cuda.empty_cache(); torch.cuda.is_available(), torch.cuda.device_count(), torch.backends.mps.is_available(), torch.xpu.is_available(), torch.mps.is_available(), torch.version.cuda
torch.set_float32_matmul_precision('highest'); torch.use_deterministic_algorithms(False); torch.get_float32_matmul_precision(), torch.are_deterministic_algorithms_enabled(), torch.is_autocast_enabled()
torch.set_default_dtype(torch.float32); torch.set_default_device(None); torch.set_default_tensor_type(torch.FloatTensor); torch.set_num_threads(torch.get_num_threads()); torch.get_num_interop_threads() > 0, callable(torch.set_num_interop_threads)
c = torch.cuda.amp.GradScaler(enabled=False); c.update(); c.scale(s), c.state_dict(), c.get_scale(), torch.GradScaler('cpu', enabled=False).is_enabled(), torch.autocast('cpu', enabled=False)(torch.mm)(x, m), torch.amp.autocast('cuda')(torch.mm)(x, m)
torch.jit.is_scripting(), torch.jit.is_tracing(), torch.jit.annotate(int, 1), torch.compiler.is_compiling(), torch.distributed.is_initialized(), torch.jit.unused(lambda: 0) is None
torch.testing.assert_close({'a': [x, 1.0]}, {'a': [x + 1e-7, 1.0]})
torch.trapezoid(x), torch.trapz(x, v), torch.trapezoid(x, dx=2, dim=0), torch.logcumsumexp(x, 1), torch._assert(True, '')
U, S, V = torch.svd(x.detach()); U * S @ V.T, torch.OutOfMemoryError is None
torch.vmap(torch.dot)(x, y), torch.vmap(lambda a, c: (a * c, a.sum()), (1, None))(x, s), torch.vmap(torch.exp, out_dims=1)(x)
w = [x.detach() * 1, v.detach() * 1]; torch._foreach_mul_(w, 2); torch._foreach_add_(w, w, alpha=3); torch._foreach_addcmul_(w, w, w, [1, 2]); w, torch._foreach_norm(w), torch._foreach_div(w, [2, 3])
s.squeeze(-1), s.softmax(0), s.argmax(0), s.cumsum(0), s.logsumexp(0), torch.arange(0, 2.5, dtype=torch.long), x.retains_grad
torch.diagflat(x[:2, :2]), torch.msort(x), torch.vdot(v, v), torch.renorm(x, 2, 0, 2.5), torch.empty(2).log_normal_().dtype
[(f.max, f.min, f.eps, f.tiny, f.dtype) for f in map(torch.finfo, (torch.float8_e4m3fn, torch.float8_e5m2))]
import einops; einops.reduce(t, 'a b c -> c a', 'max'), einops.rearrange([x, y], 'n a b -> b (n a)'), einops.repeat(v, 'a -> a 2'), einops.einsum(x, v, 'a b, b -> a'), einops.pack([x, t.transpose(0, 1)], 'a *')[0]
torch.UntypedStorage.from_file(np.__file__, False, 4)[1:].tolist()
torch.accelerator.is_available(), torch.accelerator.current_accelerator(), torch.accelerator.device_count()
b.square(), x.half().angle(), n.fmod(torch.full((4,), float('inf'))), x.half().xlogy(2), x.half().xlogy(u + 1)
x.to_sparse().to_dense()
torch.gradient(x), torch.gradient(x, spacing=2, dim=1, edge_order=2), torch.cumulative_trapezoid(x, v), torch.vander(v.detach(), 3), torch.unravel_index(torch.tensor([1, 7]), (2, 3))
torch.dsplit(t, 2), torch.float_power(x, 2), x.isreal(), x.put(torch.tensor([0, 0, 5]), v[:3], True), torch.cov(x, fweights=torch.tensor([1, 2, 1, 3])), x.round(decimals=1)
repr(x), repr(n), repr(b), repr(u), repr(s.detach()), repr(t.detach().double()), repr(x.detach().half()), str(x.sum()), repr(x * y)
[repr(torch.tensor(w)) for w in ([1.0, 20.0], [1e-5, 1.0], [1e9, 1.0], [0.0, float('nan'), -float('inf'), 1.5], [], [[], []], 1.0, [0.0], [1 + 2j, -1.5j], [1000.5, 0.25], [-1.0, float('inf')])]
repr(torch.arange(2000)), repr(torch.arange(40.0)), repr(torch.ones(7, 30, 8)), repr(torch.zeros(0, dtype=torch.long)), repr(torch.linspace(0, 1, 16, dtype=torch.double, requires_grad=True))
torch.set_printoptions(precision=2, sci_mode=False); w = repr(x.detach() * 1e4); torch.set_printoptions(profile='default'); w
""".strip().splitlines()
