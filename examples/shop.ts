// The site that the examples visit. It prints its address.
//
//     node shop.ts [PORT]
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

const products = ['Anvil', 'Bucket', 'Candle', 'Drum', 'Easel', 'Funnel'].map((name, i) => ({ name, price: 10 * (i + 1) }));
const deliveries = { Post: 3, Courier: 8, Collect: 0 };
const logins = new Set<string>();

const signIn = `<form method=post action=/account><input name=password type=password aria-label=Password autofocus> <button>Sign in</button></form>`;

// The cart is in localStorage.
const cart = `<h1>Cart</h1><select aria-label=Delivery>${Object.entries(deliveries).map(([name, price]) => `<option value=${price}>${name}`).join('')}</select>
<output></output>
<script>
  const delivery = document.querySelector('select');
  (delivery.onchange = () => (document.querySelector('output').value = '$' + (Number(localStorage.sum ?? 0) + Number(delivery.value))))();
</script>`;

function page(path: string, signedIn: boolean): string | undefined {
  const product = products.find(({ name }) => path === `/products/${name}`);
  if (product) {
    return `<h1>${product.name}</h1><p class=price>$${product.price}</p>
      <button onclick="localStorage.sum = Number(localStorage.sum ?? 0) + ${product.price}; location = '/cart'">Add to cart</button>`;
  }
  return {
    '/': `<h1>Shop</h1>${products.map(({ name }) => `<p><a href=/products/${name}>${name}</a>`).join('')}`,
    '/cart': cart,
    '/account': signedIn ? '<h1>Welcome, Ada</h1>' : `<h1>Who are you?</h1>${signIn}`,
  }[path];
}

const server = createServer((request, response) => {
  void text(request).then((form) => {
    if (new URLSearchParams(form).get('password') === 'open sesame') {
      const cookie = `login=${randomUUID()}`;
      logins.add(cookie);
      return response.writeHead(303, { location: '/account', 'set-cookie': `${cookie}; HttpOnly` }).end();
    }
    const body = page(request.url ?? '', (request.headers.cookie ?? '').split('; ').some((cookie) => logins.has(cookie)));
    response.writeHead(body ? 200 : 404, { 'content-type': 'text/html' }).end(`<!doctype html><title>Shop</title>${body ?? 'Not found'}`);
  });
}).listen(Number(process.argv[2] ?? 8000), '127.0.0.1', () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
